#include <algorithm>

#include "conf/keys.h"
#include "format/input_format.h"
#include "job/job_folder.h"
#include "stage/stages.h"

namespace pipes {

void run_split_stage(const Configuration& conf, const std::vector<std::string>& paths,
                     const std::string& job_folder) {
  if (paths.empty() && job_folder.empty()) throw UsageError("expected a PATH; see pipes-split --help");
  if (std::count(paths.begin(), paths.end(), "-") > 0)
    throw UsageError("standard input cannot be split; save it to a file, or use pipes-submit -input -");
  check_keys(conf);
  File out = File::create("-");
  if (paths.empty()) {
    out.write(read_file(JobFolder(job_folder).splits_path()));
  } else {
    write_splits(make_input_format(conf)->plan(paths), out);
  }
  out.finish();
}

}  // namespace pipes
