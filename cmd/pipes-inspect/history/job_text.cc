#include <algorithm>

#include "base/text.h"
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
    text += fmt::format(kRow, attempt->task_name(), attempt->number, describe_state(*attempt),
                        describe_duration(attempt->duration_ms()),
                        excerpt(attempt->input_and_host()) +
                            (attempt->status.empty() ? "" : ": " + excerpt(attempt->status)));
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
  if (job.counters.size() > 0) text += '\n' + job.counters.table() + '\n';

  const std::vector<JobHistory::Attempts> failures = job.failures();
  for (size_t i = 0; i < std::min(most, failures.size()); ++i) text += failure_text(failures[i]);
  return failures.size() > most ? text + left_out(failures.size() - most) : text;
}

}  // namespace pipes
