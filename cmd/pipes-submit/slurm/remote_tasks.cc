#include "slurm/remote_tasks.h"

#include <nlohmann/json.hpp>

namespace pipes {
namespace {

// The submitter does not know the partitions' sizes, so reduces weigh the same.
constexpr uint64_t kWeightOfReduce = 1000;

}  // namespace

RemoteTasks::RemoteTasks(SubmittedJob& submitted, JobReport& report)
    : submitted_(submitted),
      report_(report),
      journals_(submitted.folder(), [this](const Json& event) { take(event, false); }) {
  journals_.read([this](const Json& event) { take(event, false); });
}

uint64_t RemoteTasks::weight_of(Phase phase, int task) const {
  return phase == Phase::kMap ? submitted_.splits().at(task).length() : kWeightOfReduce;
}

void RemoteTasks::begin(Phase phase) {
  phase_ = phase;
  task_count_ =
      static_cast<int>(phase == Phase::kMap ? submitted_.splits().size() : submitted_.job().reduces());
  given_up_ = phase == Phase::kMap ? submitted_.folder().given_up_maps() : std::set<int>();
  reported_.clear();
  uint64_t weight = 0;
  for (int task = 0; task < task_count_; ++task) weight += weight_of(phase, task);
  report_.meter().set_input(phase, weight);
  for (int task = 0; task < task_count_; ++task) {
    if (given_up_.contains(task)) {
      report_.meter().end_task(phase, weight_of(phase, task));
    } else {
      open_.insert(task);
      take_if_done(task);
    }
  }
}

void RemoteTasks::follow() {
  journals_.read([this](const Json& event) { take(event, true); });
  submitted_.folder().refresh();
  std::erase_if(reported_, [this](int task) { return !open_.contains(task) || take_if_done(task); });
  if (fatal_) throw TaskFailed(*fatal_);
}

void RemoteTasks::take(const Json& event, bool is_news) {
  if (!event.contains("attempt")) return;
  const Json& kind = event.at("event");
  if (kind == "attempt-started") {
    const AttemptId id{submitted_.job().id(), event.at("phase") == "map" ? Phase::kMap : Phase::kReduce,
                       event.at("task"), event.at("number")};
    running_.emplace(event.at("attempt"), Running{id, event.at("input"), event.at("input_size")});
    if (is_news) report_.attempt_started(id.phase);
    return;
  }
  const auto found = running_.find(event.at("attempt"));
  if (found == running_.end()) return;
  Running& attempt = found->second;
  const AttemptId& id = attempt.id;
  const bool counts = is_news && id.phase == phase_ && open_.contains(id.task);
  if (kind == "attempt-status") {
    const double part =
        event.at("input_done").get<double>() / std::max(static_cast<double>(attempt.input_size), 1.0);
    if (counts)
      set_progress(attempt, static_cast<int64_t>(part * static_cast<double>(weight_of(id.phase, id.task))));
    return;
  }
  set_progress(attempt, 0);
  if (counts && kind == "attempt-finished") reported_.insert(id.task);
  if (counts && kind == "attempt-failed" && !fatal_) take_failure(attempt, event);
  running_.erase(found);
}

void RemoteTasks::take_failure(const Running& attempt, const Json& event) {
  // Another copy may have finished the task that this one gave up.
  const bool is_final = event.at("is_final").get<bool>() && !take_if_done(attempt.id.task);
  const FailedAttempt failed{attempt.id, attempt.input,
                             Failure{event.at("summary"), event.at("details"), event.at("stderr_tail")},
                             is_final, event.at("repeat")};
  if (!report_.attempt_failed(failed)) {
    fatal_ = failed;
  } else if (failed.is_final) {
    open_.erase(failed.id.task);
    given_up_.insert(failed.id.task);
    report_.meter().end_task(phase_, weight_of(phase_, failed.id.task));
  }
}

bool RemoteTasks::take_if_done(int task) {
  const std::optional<FinishedAttempt> done = submitted_.folder().finished(phase_, task);
  if (!done) return false;
  open_.erase(task);
  outputs_[{phase_, task}] = JobFolder::output_in(done->folder);
  report_.task_finished(done->counters);
  report_.meter().end_task(phase_, weight_of(phase_, task));
  return true;
}

void RemoteTasks::set_progress(Running& attempt, int64_t progress) {
  report_.meter().add_input_done(attempt.id.phase, progress - std::exchange(attempt.progress, progress));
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
  stop_attempts(
      [&](const AttemptId& id) { return id.phase == phase_ && id.task % share.count == share.index; }, why);
}

void RemoteTasks::end() {
  journals_.read([this](const Json& event) { take(event, false); });
  stop_attempts([](const AttemptId&) { return true; }, "its end was not reported");
}

void RemoteTasks::stop_attempts(const std::function<bool(const AttemptId&)>& is_chosen,
                                const std::string& why) {
  for (auto entry = running_.begin(); entry != running_.end();) {
    if (!is_chosen(entry->second.id)) {
      ++entry;
      continue;
    }
    set_progress(entry->second, 0);
    submitted_.folder().log_event("attempt-stopped", {{"attempt", entry->first}, {"status", why}});
    entry = running_.erase(entry);
  }
}

std::vector<std::string> RemoteTasks::outputs() const {
  std::vector<std::string> folders;
  folders.reserve(outputs_.size());
  for (const auto& [task, folder] : outputs_) folders.push_back(folder);
  return folders;
}

}  // namespace pipes
