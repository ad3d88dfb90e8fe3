#pragma once

#include <functional>
#include <optional>
#include <string>

#include "job/job_folder.h"
#include "job/request.h"
#include "job/scheduler.h"

namespace pipes {

// Tries tasks as a cluster would, again and again up to mapreduce.map.maxattempts or its reduce twin, and
// records each attempt in the job folder. Thread-safe.
class TaskRunner {
 public:
  struct Task {
    Phase phase;
    int number;
    std::string input;    // In words.
    uint64_t input_size;  // In the unit of Attempt::input_done.
    std::function<void(Attempt&)> work;

    // May add to a failure's details. Told of every failure before the folder is; what it throws ends the
    // task.
    std::function<void(FailedAttempt&)> on_failure;
  };

  // With `commits`, every attempt has a folder and a number of its own, even among several processes, and the
  // first to finish a task is recorded as the one that counts. `job` and `folder` must outlive it.
  TaskRunner(Job& job, JobFolder& folder, Dumps dumps, bool commits)
      : job_(job), folder_(folder), dumps_(dumps), commits_(commits) {}

  // The counters of the attempt that succeeded, or nothing if the task failed for good. Throws Cancelled.
  std::optional<Counters> run(const Task& task, const SetIdle& set_idle);

 private:
  void begin(const Task& task, Attempt& attempt);
  void keep_stderr(const Attempt& attempt) const;
  void log_failure(const Attempt& attempt, const FailedAttempt& failed);

  Job& job_;
  JobFolder& folder_;
  const Dumps dumps_;
  const bool commits_;
};

// How a shell can start one of our tools: by its name if PATH leads to the one beside this program, else by
// its path.
std::string command_for_tool(const std::string& name);

}  // namespace pipes
