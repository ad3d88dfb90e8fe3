// From pipes-submit's command line to a runner, and from the runner's result to an exit status.
#pragma once

#include <string>

#include "check/check_options.h"
#include "hadoop/hadoop_command.h"

namespace pipes {

// Our own options, beside Hadoop's.
struct SubmitOptions {
  bool overwrite = false;
  bool is_dry_run = false;
  std::string job_folder;
  std::string resumed_folder;
  std::string if_changed;
  bool dumps_all = false;
  bool dumps_failed = false;
  CheckOptions checks;
  Words sbatch_options;
};

// It forks, so call it before any thread is made.
int submit(const HadoopCommand& hadoop, const Invocation& call, const SubmitOptions& options);

}  // namespace pipes
