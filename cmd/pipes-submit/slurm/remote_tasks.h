#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "job/journal.h"
#include "job/submitted_job.h"
#include "stage/stages.h"

namespace pipes {

// Follows, through the job folder, tasks that other processes run and commit, a phase at a time. It tells the
// report of them as the local runner does of its own. A task is *open* until it is done or given up.
class RemoteTasks {
 public:
  // Both arguments must outlive it. What failed before now is not held against the job.
  RemoteTasks(SubmittedJob& submitted, JobReport& report);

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

  // The folders of output files of the tasks that are done, in order.
  std::vector<std::string> outputs() const;

  // Copies the last events, and records that attempts still running were stopped.
  void end();

 private:
  struct Running {
    AttemptId id;
    std::string input;
    uint64_t input_size;
    int64_t progress = 0;  // What the meter has been told.
  };

  void take(const Json& event, bool is_news);
  void take_failure(const Running& attempt, const Json& event);
  bool take_if_done(int task);
  void stop_attempts(const std::function<bool(const AttemptId&)>& is_chosen, const std::string& why);
  void set_progress(Running& attempt, int64_t progress);
  uint64_t weight_of(Phase phase, int task) const;

  SubmittedJob& submitted_;
  JobReport& report_;
  Phase phase_ = Phase::kMap;
  int task_count_ = 0;
  std::set<int> open_;
  std::set<int> given_up_;
  std::set<int> reported_;  // As finished, though NFS may not show the commit yet.
  std::map<std::string, Running> running_;
  std::map<std::pair<Phase, int>, std::string> outputs_;
  std::optional<FailedAttempt> fatal_;
  JournalReader journals_;
};

}  // namespace pipes
