#pragma once

#include <set>

#include "run/submitted_job.h"
#include "slurm/journals.h"
#include "stage/stages.h"

namespace pipes {

// Follows, through the job folder, tasks that other processes run and commit, a phase at a time, and gives
// the report the events that a local executor would. A task is *open* until it is done or given up.
class RemoteTasks {
 public:
  // The arguments must outlive it. What failed before now is not held against the job.
  RemoteTasks(const SubmittedJob& submitted, OutputCommitter& committer, JobReport& report);

  // Takes in the tasks of `phase` that are done already.
  void begin(Phase phase);

  // Takes in what has happened since. Throws TaskFailed if the job cannot go on.
  void follow();

  bool has_open_tasks() const { return !open_.empty(); }
  size_t open_tasks_in(Share share) const;

  // Nobody runs `share` any more. Takes in any task of it that was committed and never reported, and records
  // that its attempts were stopped, and `why`.
  void abandon(Share share, const std::string& why);

  const std::set<int>& given_up() const { return given_up_; }

  // Copies the last events, and records that attempts still running were stopped.
  void end();

 private:
  void take(const Event& event);
  void take_failure(Event event, const std::string& attempt, int task);
  bool take_if_done(int task);
  void end_task(int task, std::optional<Counters> counters);
  uint64_t input_size_of(int task) const;

  const SubmittedJob& submitted_;
  OutputCommitter& committer_;
  JobReport& report_;
  JournalReader journals_;
  Phase phase_ = Phase::kMap;
  int task_count_ = 0;
  std::set<int> open_;
  std::set<int> given_up_;
  std::set<int> reported_;  // As finished, though NFS may not show the commit yet.
  std::string fatal_attempt_;
};

}  // namespace pipes
