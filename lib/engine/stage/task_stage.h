#pragma once

#include "event/job_state.h"
#include "output/job_output.h"
#include "stage/stages.h"

namespace pipes {

// The tasks of one phase, run by a stage tool: to part files, or in order to standard output. Each gets one
// attempt, since a stream cannot take records back. It forks, so make it before any thread.
class TaskStage final : private AttemptRecorder {
 public:
  // Unlike pipes-submit, a stage tool reads and writes for a Pipes program unless it is told not to.
  TaskStage(Configuration conf, Phase phase, const TaskStageOptions& options);

  Job& job() { return job_; }
  File& standard_output() { return standard_output_; }

  // Claims the output folder, if there is one. `needed` are files that neither it nor a dump may replace.
  void claim_output(const std::vector<std::string>& needed);

  // After claim_output(). The tasks' numbers are in the order of their output.
  OutputCommitter& make_committer(const std::vector<int>& tasks);

  // The memory that the committer may take for the output of tasks whose turn has not come.
  uint64_t held_output_bytes() const;

  // After make_committer(). Throws Error with the cause if a task fails.
  void run(const TaskSet& tasks);

  // Publishes, and shows the tasks' counters with `earlier`, those of the stages before.
  void finish(const Counters& earlier = {});

 private:
  std::string dump_of(int task) const;
  void check_dumps(const std::vector<int>& tasks) const;
  void begin(Attempt& attempt) override;
  std::string repeat_command(TaskId task) const override;

  const TaskStageOptions& options_;
  Keeper keeper_;
  JobContext context_{keeper_};
  Job job_;
  File standard_output_ = File::create("-");
  std::unique_ptr<JobOutput> output_;
  std::unique_ptr<OutputCommitter> committer_;
  std::vector<std::string> inputs_;
  bool has_one_task_ = false;
  JobState state_;
};

}  // namespace pipes
