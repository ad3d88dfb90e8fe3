// A job's history from JSON, and to it.
#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "base/log.h"
#include "base/text.h"
#include "conf/settings_file.h"
#include "history/job_history.h"
#include "job/job_folder.h"
#include "record/line_scanner.h"

namespace pipes {
namespace {

// A job holds its folder's lock for as long as it runs.
bool is_locked(const std::string& folder) {
  const Fd fd(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return flock(fd.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

class EventReader {
 public:
  explicit EventReader(const std::string& folder) : folder_(folder) {
    const Configuration conf = load_job_settings(folder);
    job_.settings = mask_.hide_in(ConfPairs(conf.entries().begin(), conf.entries().end()));
  }

  JobHistory read() {
    const bool was_locked =
        is_locked(folder_);  // First, so that a job that ends now is not taken for killed.
    read_lines(was_locked);
    // On a cluster, events come late and by other machines' clocks.
    std::ranges::stable_sort(job_.attempts, {}, &AttemptHistory::started_ms);
    if (!job_.attempts.empty()) job_.started_ms = std::min(job_.started_ms, job_.attempts[0].started_ms);
    if (job_.state != RunState::kRunning || !was_locked) interrupt_the_running();
    if (job_.state != RunState::kRunning) return std::move(job_);

    if (was_locked) job_.ended_ms = now_ms();
    if (!was_locked) job_.state = RunState::kInterrupted;
    for (AttemptHistory& attempt : job_.attempts) {
      if (attempt.state == RunState::kRunning) attempt.ended_ms = job_.ended_ms;
    }
    job_.counters = {};
    for (const Phase phase : {Phase::kMap, Phase::kReduce}) {
      for (const AttemptHistory* attempt : job_.deciding_attempts(phase))
        job_.counters.add(attempt->counters);
    }
    return std::move(job_);
  }

 private:
  void read_lines(bool is_growing) {
    File file = File::open(folder_ + "/events.jsonl");
    InputBuffer input(file);
    LineScanner scanner(input, {.cr_ends_line = false});
    uint64_t number = 0;
    for (std::span<Record> lines; !(lines = scanner.next()).empty();) {
      for (const Record& line : lines) {
        ++number;
        try {
          if (Json::accept(line.key)) {
            see(parse_json_object(line.key, "an event"));
          } else if (!line.key.empty() && !is_growing) {
            warn("events",
                 fmt::format("line {} of {} is cut short or damaged, and is skipped", number, file.name()));
          }
        } catch (const std::exception& error) {
          throw PermanentError("line {} of {}: {}", number, file.name(), excerpt(error.what()));
        }
      }
    }
    if (job_.id.empty()) throw PermanentError("the job in {} has not started", folder_);
  }

  std::string text(const Json& value) { return mask_.hide_in(bytes_from_json(value)); }

  static int64_t count(const Json& event, const char* name) {
    const auto value = event.at(name).get<int64_t>();
    if (value < 0) throw Error("its {} is negative", name);
    return value;
  }

  void see(const Json& event) {
    const auto kind = event.at("event").get<std::string>();
    const int64_t time_ms = count(event, "time_ms");
    if (kind == "job-started") start_job(event, time_ms);
    job_.ended_ms = std::max(job_.ended_ms, time_ms);
    if (kind == "attempt-started") start_attempt(event, time_ms);
    if (kind == "job-finished") {
      job_.state = event.at("succeeded").get<bool>() ? RunState::kSucceeded : RunState::kFailed;
      job_.cause = text(event.at("cause"));
      job_.counters = Counters::from_json(event.at("counters"));
    }
    const auto place = places_.find(event.value("attempt", ""));
    if (place != places_.end()) see_attempt(job_.attempts[place->second], kind, event, time_ms);
  }

  void start_job(const Json& event, int64_t time_ms) {
    if (const int64_t version = count(event, "version"); version != kJobFolderVersion)
      throw Error("the log is of version {}, and this release reads version {}", version, kJobFolderVersion);
    interrupt_the_running();
    if (job_.id.empty()) job_.started_ms = time_ms;
    job_.id = text(event.at("job"));
    job_.name = text(event.at("name"));
    job_.maps = count(event, "maps");
    job_.reduces = count(event, "reduces");
    job_.state = RunState::kRunning;
    job_.cause.clear();
  }

  void interrupt_the_running() {
    for (AttemptHistory& attempt : job_.attempts) {
      if (attempt.state != RunState::kRunning) continue;
      attempt.state = RunState::kInterrupted;
      attempt.ended_ms = job_.ended_ms;
    }
  }

  void start_attempt(const Json& event, int64_t time_ms) {
    const auto id = event.at("attempt").get<std::string>();
    const std::string dump_path = fmt::format("{}/attempts/{}/dump", folder_, id);
    places_[id] = job_.attempts.size();
    job_.attempts.push_back({.id = id,
                             .phase = event.at("phase") == "map" ? Phase::kMap : Phase::kReduce,
                             .task = count(event, "task"),
                             .number = count(event, "number"),
                             .host = event.value("host", ""),
                             .started_ms = time_ms,
                             .input = text(event.at("input")),
                             .input_size = static_cast<uint64_t>(count(event, "input_size")),
                             .dump_path = is_regular_file(dump_path) ? dump_path : ""});
  }

  void see_attempt(AttemptHistory& attempt, std::string_view kind, const Json& event, int64_t time_ms) {
    attempt.ended_ms = time_ms;
    if (event.contains("status")) attempt.status = text(event["status"]);
    if (kind == "attempt-status") attempt.input_done = count(event, "input_done");
    if (kind == "attempt-stopped") attempt.state = RunState::kStopped;
    if (kind == "attempt-finished") {
      attempt.state = RunState::kSucceeded;
      attempt.input_done = attempt.input_size;
      attempt.counters = Counters::from_json(event.at("counters"));
    }
    if (kind != "attempt-failed") return;
    attempt.state = RunState::kFailed;
    attempt.repeat_command = bytes_from_json(event.at("repeat"));
    Failure& failure = attempt.failure;
    failure.summary = text(event.at("summary"));
    for (const Json& detail : event.at("details")) failure.details.push_back(text(detail));
    failure.stderr_tail = text(event.at("stderr_tail"));
    if (event.contains("exit_code")) failure.exit = {event["exit_code"].get<int>(), event.value("signal", 0)};
  }

  const std::string folder_;
  JobHistory job_;
  SecretMask mask_;
  std::unordered_map<std::string, size_t> places_;  // In job_.attempts.
};

Json to_json(const TaskCounts& counts) {
  return {{"total", counts.total},
          {"succeeded", counts.succeeded},
          {"running", counts.running},
          {"failed", counts.failed}};
}

Json to_json(const AttemptHistory& attempt) {
  Json json = {{"attempt", attempt.id},
               {"phase", name_of(attempt.phase)},
               {"task", attempt.task},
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

JobHistory JobHistory::read(const std::string& folder) { return EventReader(folder).read(); }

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
