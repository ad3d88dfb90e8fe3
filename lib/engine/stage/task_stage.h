#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "format/output_format.h"
#include "job/output_folder.h"
#include "job/tasks.h"
#include "stage/ordered_output.h"
#include "stage/stages.h"

namespace pipes {

// The tasks of one phase, run by a stage tool: to part files, or in order to standard output.
class TaskStage {
 public:
  struct Task {
    int number;
    std::string input;  // In words.
  };

  // The attempt, and where its records go.
  struct Run {
    size_t index;
    Attempt& attempt;
    ByteSink& standard_output;
    const OpenSink& open_part;  // For the output folder, if there is one, and else for standard output.
  };

  // Unlike pipes-submit, a stage tool reads and writes for a Pipes program unless it is told not to.
  TaskStage(Configuration conf, Phase phase, const TaskStageOptions& options);

  Job& job() { return job_; }
  File& standard_output() { return standard_output_; }

  // Claims the output folder, if there is one. `needed` are files that it must not replace.
  void claim_output(const std::vector<std::string>& needed);

  // Throws Error with the cause if a task fails.
  void run(const std::vector<Task>& tasks, const std::function<void(const Run&)>& work);

  // Publishes, and shows the tasks' counters with `earlier`, those of the stages before.
  void finish(const Counters& earlier = {});

 private:
  const Phase phase_;
  const TaskStageOptions& options_;
  Keeper keeper_;
  Job job_;
  const std::unique_ptr<OutputFormat> format_;
  File standard_output_ = File::create("-");
  std::optional<OutputFolder> output_;
  std::vector<std::string> folders_;
  std::mutex mutex_;
  Counters counters_;
};

}  // namespace pipes
