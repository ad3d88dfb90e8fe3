// A job's history for a terminal, and as JSON.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "event/counter_table.h"
#include "history/job_history.h"

namespace pipes {
namespace {

constexpr size_t kShortList = 20;
constexpr size_t kStderrLines = 10;

std::string left_out(size_t count) { return fmt::format("  and {} more; --all lists them\n", count); }

std::string attempt_table(std::string_view title, const JobHistory::Attempts& attempts, size_t most) {
  if (attempts.empty()) return "";
  constexpr std::string_view kRow = "  {:<12} {:>3}  {:<12} {:>11}  {}\n";
  std::string text =
      fmt::format("\n{}\n", title) + fmt::format(kRow, "task", "try", "state", "time", "input: status");
  for (const AttemptHistory* attempt : std::span(attempts).first(std::min(most, attempts.size()))) {
    const std::string status = attempt->status.empty() ? "" : ": " + excerpt(attempt->status);
    text +=
        fmt::format(kRow, attempt->task_name(), attempt->number, describe_state(*attempt),
                    describe_duration(attempt->duration_ms()), excerpt(attempt->input_and_host()) + status);
  }
  return attempts.size() > most ? text + left_out(attempts.size() - most) : text;
}

std::string failure_text(const JobHistory::Attempts& alike) {
  const AttemptHistory& first = *alike.front();
  std::string text = fmt::format("\n{} ({}) failed: {}\n", first.task_name(), excerpt(first.input_and_host()),
                                 first.failure.text(kStderrLines));
  if (alike.size() > 1)
    text += fmt::format("  {} attempts failed so, of {}\n", alike.size(), describe_tasks(alike));
  if (!first.repeat_command.empty())
    text += fmt::format("  repeat it alone: {}\n", printable(first.repeat_command));
  if (!first.dump_path.empty()) text += fmt::format("  its dump: {}\n", shell_quote(first.dump_path));
  return text;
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
               {"counters", nullptr}};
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

std::string job_text(const JobHistory& job, bool is_whole) {
  std::string text =
      fmt::format("{} ({}): {}, {}\nmaps:    {}\nreduces: {}\n", printable(job.id), excerpt(job.name),
                  name_of(job.state), describe_duration(job.duration_ms()),
                  describe(job.count_tasks(Phase::kMap)), describe(job.count_tasks(Phase::kReduce)));
  if (!job.cause.empty()) text += fmt::format("cause:   {}\n", excerpt(split(job.cause, "\n")[0], 500));

  const size_t most = is_whole ? SIZE_MAX : kShortList;
  const bool lists_all = job.attempts.size() <= most;
  JobHistory::Attempts listed;
  for (const AttemptHistory& attempt : job.attempts) {
    if (lists_all || attempt.state == RunState::kRunning) listed.push_back(&attempt);
  }
  text += attempt_table(lists_all ? "Attempts" : "Running", listed, most);
  if (job.attempts.size() > kSlowest) text += attempt_table("Slowest tasks", job.slowest(kSlowest), most);
  if (job.counters.size() > 0) {
    text += '\n';
    write_counter_table(job.counters, [&](std::string_view piece) { text += piece; });
    text += '\n';
  }

  const std::vector<JobHistory::Attempts> failures = job.failures();
  for (size_t i = 0; i < std::min(most, failures.size()); ++i) text += failure_text(failures[i]);
  return failures.size() > most ? text + left_out(failures.size() - most) : text;
}

std::string job_json(const JobHistory& job) {
  const Json json = {{"job", job.id},
                     {"name", job.name},
                     {"state", name_of(job.state)},
                     {"cause", job.cause},
                     {"started_ms", job.started_ms},
                     {"duration_ms", job.duration_ms()},
                     {"maps", to_json(job.count_tasks(Phase::kMap))},
                     {"reduces", to_json(job.count_tasks(Phase::kReduce))},
                     {"counters", nullptr},
                     {"attempts", Json::array()}};
  std::string text = job.counters.dump_in(json);
  text.resize(text.rfind(']'));
  for (const AttemptHistory& attempt : job.attempts)
    text += (text.back() == '[' ? "" : ",") + attempt.counters.dump_in(to_json(attempt));
  return text + "]}\n";
}

}  // namespace pipes
