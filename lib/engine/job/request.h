// What a runner is asked to do, and what it answers.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/counters.h"
#include "conf/configuration.h"
#include "format/split.h"
#include "job/progress.h"
#include "task/attempt.h"

namespace pipes {

enum class Dumps { kNone, kFailed, kAll };

// What a resumed job does with its finished tasks if a program or a shipped file has changed since.
enum class IfChanged { kRefuse, kKeep, kRerun };

class Job;
struct JobResult;

struct JobRequest {
  Configuration settings;
  std::vector<std::string> inputs;  // As typed. "-" is standard input.
  std::string output;               // As typed. "-" is standard output.
  bool overwrite = false;
  Dumps dumps = Dumps::kNone;

  // Empty for a temporary one. A job with a named folder keeps its finished tasks' results there.
  std::string job_folder;
  bool resumes = false;

  // Tasks run on other machines. So even a temporary job folder lies in the working folder, which they share,
  // holds their results, and is left if this process is killed.
  bool is_distributed = false;
  IfChanged if_changed = IfChanged::kRefuse;

  // Called with the job folder, once nothing can refuse the job any more.
  std::function<void(const std::string&)> on_start;
  ProgressDisplay progress = log_progress();

  // Asked before the output is published, and when the job has failed. An answer is why the job fails.
  std::function<std::optional<std::string>(const JobResult&)> objection;

  // Stands in for the planning of `inputs`, and may change the job's steps. For the local runner only.
  std::function<std::vector<Split>(Job&)> plan;
};

struct FailedAttempt {
  AttemptId id;
  std::string input;  // In words.
  Failure failure;
  bool is_final = false;  // Whether its task was given up.
  std::string repeat_command;
};

struct JobResult {
  std::string id;
  bool succeeded = false;
  std::string cause;  // Of a failure, as the log's last error gives it.
  Counters counters;
  std::vector<FailedAttempt> failures;
  std::string job_folder;  // Empty unless it is kept.

  // What ran, and the local folder that holds its output for as long as the keeper lives.
  Configuration settings;
  std::vector<Split> splits;
  std::string output_folder;
};

}  // namespace pipes
