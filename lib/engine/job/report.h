#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "job/job.h"
#include "job/job_folder.h"
#include "job/request.h"

namespace pipes {

// Thrown by a runner when more tasks have failed for good than the job tolerates.
class TaskFailed : public Error {
 public:
  explicit TaskFailed(const FailedAttempt& attempt);
};

// Tells the user how a job goes, in the log lines of Hadoop that wrappers parse, and sums its counters.
// Thread-safe.
class JobReport {
 public:
  // Logs the start. `job` and `folder` must outlive it.
  JobReport(const Job& job, JobFolder& folder, int maps);

  void start_progress(const ProgressDisplay& display) {
    meter_.emplace(display, maps_, static_cast<int>(job_.reduces()));
  }
  ProgressMeter& meter() { return *meter_; }

  void attempt_started(Phase phase);

  // The same failure is spelt out only once. Returns false if the job cannot go on.
  bool attempt_failed(const FailedAttempt& attempt);

  // `counters` are those of the attempt that counts.
  void task_finished(const Counters& counters);

  // The result, once no task runs. The job failed if there is a `cause`. conclude() makes it final.
  JobResult tally(const std::optional<std::string>& cause);
  JobResult conclude(const std::optional<std::string>& cause);
  void log_end(const JobResult& result);

 private:
  const Job& job_;
  JobFolder& folder_;
  const int maps_;
  std::optional<ProgressMeter> meter_;
  std::mutex mutex_;
  JobResult result_;
  std::map<Phase, int64_t> failed_tasks_;
  std::map<std::string, std::string> first_attempt_with_;
};

}  // namespace pipes
