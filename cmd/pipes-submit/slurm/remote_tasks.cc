#include "slurm/remote_tasks.h"

namespace pipes {

RemoteTasks::RemoteTasks(const SubmittedJob& submitted, OutputCommitter& committer, JobReport& report)
    : submitted_(submitted),
      committer_(committer),
      report_(report),
      journals_(submitted.folder(), [&](const Event& event) { report.recall(event); }) {
  journals_.read([&](const Event& event) { report.record(event); });
}

// The submitter does not know the sizes of partitions.
uint64_t RemoteTasks::input_size_of(int task) const {
  return phase_ == Phase::kMap ? submitted_.splits().splits.at(task).split.length() : 0;
}

void RemoteTasks::begin(Phase phase) {
  phase_ = phase;
  task_count_ = static_cast<int>(report_.state().progress(phase).tasks);
  given_up_ = phase == Phase::kMap ? submitted_.folder().given_up_maps() : std::set<int>();
  reported_.clear();
  uint64_t input_size = 0;
  for (int task = 0; task < task_count_; ++task) input_size += input_size_of(task);
  report_.take({event::PhaseStarted{phase, input_size}});
  for (int task = 0; task < task_count_; ++task) {
    if (given_up_.contains(task)) {
      end_task(task, std::nullopt);
    } else if (!take_if_done(task)) {
      open_.insert(task);
    }
  }
}

void RemoteTasks::follow() {
  journals_.read([this](const Event& event) { take(event); });
  submitted_.folder().refresh();
  std::erase_if(reported_, [this](int task) { return !open_.contains(task) || take_if_done(task); });
  report_.show_progress();
  if (!fatal_attempt_.empty()) throw TaskFailed(fatal_attempt_);
}

void RemoteTasks::take(const Event& event) {
  // The number of an open task, or else -1.
  const auto task_of = [&](const std::string& id) {
    const AttemptState* const attempt = report_.state().find(id);
    const bool counts =
        attempt != nullptr && attempt->state == RunState::kRunning && attempt->task.phase == phase_;
    return counts && open_.contains(attempt->task.number) ? attempt->task.number : -1;
  };
  if (const auto* finished = event.as<event::AttemptFinished>()) reported_.insert(task_of(finished->attempt));
  const auto* const failed = event.as<event::AttemptFailed>();
  if (failed == nullptr) return report_.take(event);
  const int task = task_of(failed->attempt);
  task >= 0 && fatal_attempt_.empty() ? take_failure(event, failed->attempt, task) : report_.record(event);
}

void RemoteTasks::take_failure(Event event, const std::string& attempt, int task) {
  bool& is_final = std::get<event::AttemptFailed>(event.what).is_final;
  is_final =
      is_final && !take_if_done(task);  // Another copy may have finished the task that this one gave up.
  report_.take(event);
  if (!is_final) return;
  given_up_.insert(task);
  if (submitted_.job().spec.of(phase_).tolerates(std::ssize(given_up_), task_count_))
    return end_task(task, std::nullopt);
  fatal_attempt_ = attempt;
}

bool RemoteTasks::take_if_done(int task) {
  std::optional<Counters> counters = committer_.recover_task({phase_, task});
  if (!counters) return false;
  end_task(task, std::move(counters));
  return true;
}

void RemoteTasks::end_task(int task, std::optional<Counters> counters) {
  open_.erase(task);
  report_.take({event::TaskEnded{{phase_, task}, input_size_of(task), std::move(counters)}});
}

size_t RemoteTasks::open_tasks_in(Share share) const {
  size_t count = 0;
  for (int task = share.index; task < task_count_; task += share.count) count += open_.count(task);
  return count;
}

void RemoteTasks::abandon(Share share, const std::string& why) {
  for (int task = share.index; task < task_count_; task += share.count) {
    if (open_.contains(task)) take_if_done(task);
  }
  for (const AttemptState* attempt : report_.state().running_attempts()) {
    if (attempt->task.phase == phase_ && attempt->task.number % share.count == share.index)
      report_.record({event::AttemptStopped{attempt->id, why}});
  }
}

void RemoteTasks::end() {
  journals_.read([this](const Event& event) { report_.record(event); });
  for (const AttemptState* attempt : report_.state().running_attempts())
    report_.record({event::AttemptStopped{attempt->id, "its end was not reported"}});
}

}  // namespace pipes
