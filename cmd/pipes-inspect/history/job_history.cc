#include "history/job_history.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "base/log.h"
#include "base/text.h"
#include "conf/configuration.h"
#include "folder/job_folder.h"
#include "record/line_scanner.h"
#include "recording/event_format.h"
#include "task/task_log.h"

namespace pipes {
namespace {

// A job holds its folder's lock for as long as it runs.
bool is_locked(const std::string& folder) {
  const Fd fd(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return flock(fd.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

// Calls `take` for each event of the log. A line that is cut short may only be on its way.
void read_event_log(const std::string& path, bool is_growing, const std::function<void(const Event&)>& take) {
  File file = File::open(path);
  InputBuffer input(file);
  LineScanner scanner(input, {.cr_ends_line = false});
  uint64_t number = 0;
  for (std::span<Record> lines; !(lines = scanner.next()).empty();) {
    for (const Record& line : lines) {
      ++number;
      try {
        if (is_whole_event(line.key)) {
          if (const std::optional<Event> event = parse_event(line.key)) take(*event);
        } else if (!line.key.empty() && !is_growing) {
          warn("events", fmt::format("line {} of {} is cut short or damaged, and is skipped", number, path));
        }
      } catch (const std::exception& error) {
        throw PermanentError("line {} of {}: {}", number, path, excerpt(error.what()));
      }
    }
  }
}

void hide_secrets(const Configuration& conf, JobHistory& job) {
  SecretMask mask;
  job.settings = mask.hide_in(ConfPairs(conf.entries().begin(), conf.entries().end()));
  std::vector<std::string*> texts = {&job.id, &job.name, &job.cause};
  for (AttemptHistory& attempt : job.attempts) {
    texts.insert(texts.end(),
                 {&attempt.input, &attempt.status, &attempt.failure.summary, &attempt.failure.stderr_tail});
    for (std::string& detail : attempt.failure.details) texts.push_back(&detail);
  }
  for (std::string* text : texts) *text = mask.hide_in(*text);
}

}  // namespace

JobHistory JobHistory::read(const std::string& folder) {
  const Configuration conf = load_job_settings(folder);
  const bool was_locked = is_locked(folder);  // First, so that a job that ends now is not taken for killed.
  JobState state;
  const Counters no_counters;  // So that the attempts share their names.
  std::unordered_map<const AttemptState*, event::AttemptFinished> ends;
  read_event_log(JobFolder(folder).events_path(), was_locked, [&](const Event& event) {
    const AttemptState* const attempt = state.apply(event);
    if (const auto* finished = event.as<event::AttemptFinished>())
      (ends[attempt] = {.status = finished->status, .counters = no_counters})
          .counters.add(finished->counters);
  });
  if (state.job.job.empty()) throw PermanentError("the job in {} has not started", folder);
  const bool has_ended = state.state != RunState::kRunning;
  if (has_ended || !was_locked) state.interrupt_attempts();

  JobHistory job{.id = state.job.job,
                 .name = state.job.name,
                 .state = has_ended || was_locked ? state.state : RunState::kInterrupted,
                 .cause = state.cause,
                 .started_ms = state.started_ms,
                 .ended_ms = was_locked && !has_ended ? now_ms() : state.ended_ms,
                 .maps = state.job.maps,
                 .reduces = state.job.reduces,
                 .counters = has_ended ? std::move(state.counters) : Counters()};
  for (AttemptState& attempt : state.attempts) {
    if (attempt.state == RunState::kRunning) attempt.ended_ms = job.ended_ms;
    job.started_ms = std::min(job.started_ms, attempt.started_ms);
    const std::string dump = fmt::format("{}/attempts/{}/dump", folder, attempt.id);
    if (attempt.state == RunState::kSucceeded) attempt.status = ends[&attempt].status;
    job.attempts.push_back({attempt, std::move(ends[&attempt].counters), is_regular_file(dump) ? dump : ""});
  }
  // On a cluster, events come late and by other machines' clocks.
  std::ranges::stable_sort(job.attempts, {}, &AttemptHistory::started_ms);
  for (const Phase phase : {Phase::kMap, Phase::kReduce}) {
    for (const AttemptHistory* attempt : has_ended ? Attempts() : job.deciding_attempts(phase))
      job.counters.add(attempt->counters);
  }
  hide_secrets(conf, job);
  return job;
}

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
