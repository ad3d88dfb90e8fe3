#pragma once

#include <optional>
#include <string>
#include <vector>

#include "job/job.h"
#include "job/job_folder.h"
#include "job/output_folder.h"
#include "job/report.h"
#include "job/request.h"

namespace pipes {

// A job that nothing can refuse any more: its settings are checked, its input is split, its output is claimed
// and its folder is written. A runner makes one, and gives run() the function that runs the tasks.
class SubmittedJob {
 public:
  // Throws UsageError, or Error for what Hadoop refuses at submission. Both arguments must outlive it.
  SubmittedJob(const JobRequest& request, Keeper& keeper);

  // Calls `run_tasks`, which returns the folders that hold the job's files (see OutputFolder::assemble),
  // publishes them, and logs how the job ended. Whatever `run_tasks` throws fails the job. A signal raises
  // the context's `stop`.
  JobResult run(const std::function<std::vector<std::string>(JobReport&)>& run_tasks);

  const JobRequest& request() const { return request_; }
  Job& job() { return job_; }
  const std::vector<Split>& splits() const { return splits_; }
  JobFolder& folder() { return folder_; }
  const OutputFolder& output() const { return *output_; }

 private:
  void plan();
  void write_folder();
  void check_unchanged();
  bool keep_folder(const JobResult& result);

  const JobRequest& request_;
  Job job_;
  JobFolder folder_;
  std::vector<Split> splits_;
  std::optional<OutputFolder> output_;
};

}  // namespace pipes
