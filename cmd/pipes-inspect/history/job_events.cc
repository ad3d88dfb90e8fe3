// A job's history from JSON, and to it.
#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "base/log.h"
#include "base/text.h"
#include "conf/settings_file.h"
#include "folder/job_folder.h"
#include "history/job_history.h"
#include "record/line_scanner.h"

namespace pipes {
namespace {

// A job holds its folder's lock for as long as it runs.
bool is_locked(const std::string& folder) {
  const Fd fd(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return flock(fd.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

// Calls `take` for each event of the folder's log. A line that is cut short may only be on its way.
void read_event_log(const JobFolder& folder, bool is_growing, const std::function<void(const Event&)>& take) {
  File file = File::open(folder.events_path());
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
          warn("events",
               fmt::format("line {} of {} is cut short or damaged, and is skipped", number, file.name()));
        }
      } catch (const std::exception& error) {
        throw PermanentError("line {} of {}: {}", number, file.name(), excerpt(error.what()));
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

Json to_json(const TaskCounts& counts) {
  return {{"total", counts.total},
          {"succeeded", counts.succeeded},
          {"running", counts.running},
          {"failed", counts.failed}};
}

Json to_json(const AttemptHistory& attempt) {
  Json json = {{"attempt", attempt.id},
               {"phase", name_of(attempt.task.phase)},
               {"task", attempt.task.number},
               {"number", attempt.number},
               {"state", name_of(attempt.state)},
               {"started_ms", attempt.started_ms},
               {"duration_ms", attempt.duration_ms()},
               {"input", attempt.input},
               {"input_size", attempt.input_size},
               {"input_done", attempt.input_done},
               {"status", attempt.status},
               {"counters", attempt.counters.to_json()}};
  if (!attempt.host.empty()) json["host"] = attempt.host;
  if (!attempt.dump_path.empty()) json["dump"] = attempt.dump_path;
  if (attempt.state != RunState::kFailed) return json;
  const Failure& failure = attempt.failure;
  json["failure"] = {{"summary", failure.summary},
                     {"details", failure.details},
                     {"stderr_tail", failure.stderr_tail},
                     {"repeat", attempt.repeat_command}};
  if (failure.exit) json["failure"]["exit_code"] = failure.exit->code;
  if (failure.exit && failure.exit->signal != 0) json["failure"]["signal"] = failure.exit->signal;
  return json;
}

}  // namespace

JobHistory JobHistory::read(const std::string& folder) {
  const Configuration conf = load_job_settings(folder);
  const bool was_locked = is_locked(folder);  // First, so that a job that ends now is not taken for killed.
  JobState state;
  std::unordered_map<const AttemptState*, Counters> counters_of;
  read_event_log(JobFolder(folder), was_locked, [&](const Event& event) {
    const AttemptState* const attempt = state.apply(event);
    if (const auto* finished = event.as<event::AttemptFinished>()) counters_of[attempt] = finished->counters;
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
    job.attempts.push_back({attempt, std::move(counters_of[&attempt]), is_regular_file(dump) ? dump : ""});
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

std::string job_json(const JobHistory& job) {
  Json json = {{"job", job.id},
               {"name", job.name},
               {"state", name_of(job.state)},
               {"cause", job.cause},
               {"started_ms", job.started_ms},
               {"duration_ms", job.duration_ms()},
               {"maps", to_json(job.count_tasks(Phase::kMap))},
               {"reduces", to_json(job.count_tasks(Phase::kReduce))},
               {"counters", job.counters.to_json()},
               {"attempts", Json::array()}};
  for (const AttemptHistory& attempt : job.attempts) json["attempts"].push_back(to_json(attempt));
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace pipes
