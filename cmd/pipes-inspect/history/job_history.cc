#include "history/job_history.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "recording/event_text.h"
#include "task/task_log.h"

namespace pipes {

std::string_view name_of(RunState state) {
  constexpr std::string_view kNames[] = {"running", "succeeded", "failed", "stopped", "interrupted"};
  return kNames[static_cast<int>(state)];
}

JobHistory::Attempts JobHistory::deciding_attempts(Phase phase) const {
  std::map<int64_t, const AttemptHistory*> of_task;
  for (const AttemptHistory& attempt : attempts) {
    if (attempt.task.phase != phase) continue;
    const AttemptHistory*& deciding = of_task[attempt.task.number];
    if (deciding == nullptr || deciding->state != RunState::kSucceeded) deciding = &attempt;
  }
  Attempts list;
  for (const auto& [task, attempt] : of_task) list.push_back(attempt);
  return list;
}

TaskCounts JobHistory::count_tasks(Phase phase) const {
  const Attempts deciding = deciding_attempts(phase);
  const auto count = [&](RunState wanted) {
    return std::ranges::count(deciding, wanted, &AttemptHistory::state);
  };
  return {phase == Phase::kMap ? maps : reduces, count(RunState::kSucceeded), count(RunState::kRunning),
          count(RunState::kFailed),
          std::ranges::count(attempts, phase, [](const AttemptHistory& each) { return each.task.phase; })};
}

JobHistory::Attempts JobHistory::slowest(size_t count) const {
  Attempts list = deciding_attempts(Phase::kMap);
  for (const AttemptHistory* attempt : deciding_attempts(Phase::kReduce)) list.push_back(attempt);
  std::ranges::stable_sort(list, std::greater(), &AttemptHistory::duration_ms);
  list.resize(std::min(count, list.size()));
  return list;
}

std::vector<JobHistory::Attempts> JobHistory::failures() const {
  std::vector<Attempts> groups;
  std::map<std::tuple<Phase, int, std::string>, size_t> places;
  for (const AttemptHistory& attempt : attempts) {
    if (attempt.state != RunState::kFailed) continue;
    const Failure& failure = attempt.failure;
    std::string gist = failure.summary;
    for (const std::string_view line : last_lines(failure.stderr_tail, 1)) gist += line;
    const auto [place, is_new] = places.try_emplace(
        {attempt.task.phase, failure.exit.value_or(ExitStatus()).code, without_numbers(gist)}, groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(&attempt);
  }
  return groups;
}

std::string describe(const TaskCounts& counts) {
  std::string text = fmt::format("{} of {} done", counts.succeeded, counts.total);
  if (counts.running > 0) text += fmt::format(", {} running", counts.running);
  if (counts.failed > 0) text += fmt::format(", {} failed", counts.failed);
  return text + "; " + count_of(counts.attempts, "attempt");
}

std::string describe_state(const AttemptHistory& attempt) {
  std::string name(name_of(attempt.state));
  if (attempt.state != RunState::kRunning || attempt.input_size == 0) return name;
  const double part = static_cast<double>(attempt.input_done) / static_cast<double>(attempt.input_size);
  return fmt::format("{} {:.0f}%", name, 100 * std::min(part, 1.0));
}

std::string describe_tasks(const JobHistory::Attempts& attempts) {
  constexpr size_t kMostNamed = 5;
  std::set<int64_t> seen;
  std::vector<std::string> names;
  for (const AttemptHistory* attempt : attempts) {
    if (seen.insert(attempt->task.number).second && names.size() < kMostNamed)
      names.push_back(attempt->task_name());
  }
  const size_t more = seen.size() - names.size();
  return join(names, ", ") + (more == 0 ? "" : " and " + count_of(more, "more task"));
}

}  // namespace pipes
