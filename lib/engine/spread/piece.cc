#include "spread/piece.h"

#include "base/text.h"
#include "conf/keys.h"

namespace pipes {

void run_piece(const Step& step, Attempt& piece, RecordSource& input, RecordSink& output) {
  const std::string folder = piece.folder() + "/.output";
  make_folders(folder);
  piece.conf.set(keys.task_output_dir, "file:" + literal(folder));
  step.run(piece, input, output);
  if (const std::vector<std::string> names = list_folder(folder); !names.empty())
    throw Error("it wrote the side file {}, which the pieces of a task cannot share", printable(names[0]));
}

}  // namespace pipes
