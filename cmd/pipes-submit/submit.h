// From pipes-submit's command line to a runner, and from the runner's result to an exit status.
#pragma once

#include <string>

#include "check/checked_job.h"
#include "hadoop/hadoop_command.h"

namespace pipes {

// Our own options, beside Hadoop's.
struct SubmitOptions {
  std::string stand_in_root;
  bool overwrite = false;
  bool is_dry_run = false;
  std::string job_folder;
  std::string resumed_folder;
  std::string if_changed;
  std::string reused_folder;
  bool dumps_all = false;
  bool dumps_failed = false;
  CheckOptions checks;
  Words sbatch_options;
};

// Declares them, and --runner.
void add_submit_options(Tool& tool, std::string& runner, SubmitOptions& options);

// It forks, so call it before any thread is made.
int submit(const HadoopCommand& hadoop, const Invocation& call, const SubmitOptions& options);

}  // namespace pipes
