#include <algorithm>

#include "base/error.h"
#include "conf/keys.h"
#include "format/input_format.h"
#include "os/file.h"
#include "split_stage.h"

namespace pipes {

void run_split_stage(const Configuration& conf, const std::vector<std::string>& paths,
                     const std::string& job_folder) {
  if (paths.empty() && job_folder.empty()) throw UsageError("expected a PATH; see pipes-split --help");
  if (std::count(paths.begin(), paths.end(), "-") > 0)
    throw UsageError("standard input cannot be split; save it to a file, or use pipes-submit -input -");
  check_keys(conf);
  File out = File::create("-");
  if (paths.empty()) {
    out.write(read_file(splits_path_in(job_folder)));
  } else {
    write_splits(number_splits(make_input_format(conf)->plan(paths)).splits, out);
  }
  out.finish();
}

}  // namespace pipes
