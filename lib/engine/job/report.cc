#include "job/report.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/log.h"
#include "base/text.h"
#include "job/tasks.h"
#include "os/signals.h"
#include "storage/storage.h"

namespace pipes {
namespace {

// With the two closing lines, the last error is within the log's last 15.
constexpr size_t kLastErrorLines = 11;
constexpr size_t kFirstErrorLines = 40;

std::string explain(const FailedAttempt& attempt, size_t max_lines) {
  return fmt::format("{}\n  repeat it alone: {}",
                     describe_failure(attempt.id, attempt.input, attempt.failure, max_lines),
                     attempt.repeat_command);
}

// What makes two failures the same, though their attempts and folders differ.
std::string gist_of(const FailedAttempt& attempt) {
  const std::string text = fmt::format("{} {}\n{}", name_of(attempt.id.phase), attempt.failure.summary,
                                       attempt.failure.stderr_tail);
  std::string gist;
  for (const std::string_view piece : split(text, attempt.id.text())) gist += piece;
  return gist;
}

void warn_of_many_counters(const Counters& counters, const Configuration& conf) {
  const int64_t most = conf.get_int("mapreduce.job.counters.max", 120);
  if (std::cmp_less_equal(counters.size(), most)) return;
  const auto rank = [](const auto& group) {
    return std::pair(group.first != counter::kFramework, group.second.size());
  };
  const auto& [name, group] =
      *std::max_element(counters.groups().begin(), counters.groups().end(),
                        [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
  warn_hazard("counters", fmt::format("Too many counters: {} max={}, which fails a job on Hadoop. The group "
                                      "\"{}\" has {}; use fewer, or raise "
                                      "mapreduce.job.counters.max",
                                      counters.size(), most, excerpt(name), group.size()));
}

}  // namespace

TaskFailed::TaskFailed(const FailedAttempt& attempt) : Error("{}", explain(attempt, kLastErrorLines)) {}

JobReport::JobReport(const Job& job, JobFolder& folder, int maps)
    : job_(job), folder_(folder), maps_(maps), result_{job.id()} {
  folder_.log_event("job-started", {{"version", kJobFolderVersion},
                                    {"job", job.id()},
                                    {"name", job.conf().get_raw("mapreduce.job.name")},
                                    {"maps", maps},
                                    {"reduces", job.reduces()}});
  log(Level::kInfo, fmt::format("number of splits:{}", maps), "mapreduce.JobSubmitter");
  log(Level::kInfo, "Running job: " + job.id());
}

void JobReport::attempt_started(Phase phase) {
  const std::lock_guard lock(mutex_);
  result_.counters.add(phase == Phase::kMap ? counter::kLaunchedMaps : counter::kLaunchedReduces, 1);
}

bool JobReport::attempt_failed(const FailedAttempt& attempt) {
  const std::lock_guard lock(mutex_);
  const Phase phase = attempt.id.phase;
  result_.counters.add(phase == Phase::kMap ? counter::kFailedMaps : counter::kFailedReduces, 1);
  result_.failures.push_back(attempt);
  const auto [first, is_new] = first_attempt_with_.emplace(gist_of(attempt), attempt.id.text());
  // mrjob, on the stand-in, shows only what is said of the last attempt.
  const bool is_spelt_out = is_new || job_.conf().has(kStandInRootKey);
  log(Level::kInfo, fmt::format("Task Id : {}, Status : FAILED\n{}", attempt.id.text(),
                                is_spelt_out ? "Error: " + explain(attempt, kFirstErrorLines)
                                             : "  in the same way as " + first->second));
  if (!attempt.is_final) return true;

  const std::string key = fmt::format("mapreduce.{}.failures.maxpercent", name_of(phase));
  const int64_t tasks = phase == Phase::kMap ? maps_ : job_.reduces();
  if (++failed_tasks_[phase] * 100 > std::clamp<int64_t>(job_.conf().get_int(key, 0), 0, 100) * tasks)
    return false;
  log(Level::kWarning, fmt::format("{} {} ({}) is given up, as {} allows; the output will lack its records",
                                   name_of(phase), attempt.id.task, printable(attempt.input), key));
  return true;
}

void JobReport::task_finished(const Counters& counters) {
  const std::lock_guard lock(mutex_);
  result_.counters.add(counters);
}

JobResult JobReport::tally(const std::optional<std::string>& cause) {
  result_.succeeded = !cause;
  result_.cause = cause.value_or("");
  warn_of_many_counters(result_.counters, job_.conf());
  return result_;
}

JobResult JobReport::conclude(const std::optional<std::string>& cause) {
  meter_.reset();
  tally(cause);
  try {
    folder_.log_event(
        "job-finished",
        {{"succeeded", !cause}, {"cause", result_.cause}, {"counters", result_.counters.to_json()}});
  } catch (const Error& error) {
    warn("events", error.what());  // The output's fate is settled, and a full disk must not hide it.
  }
  return result_;
}

void JobReport::log_end(const JobResult& result) {
  if (!result.job_folder.empty()) log(Level::kInfo, "The job folder is " + printable(result.job_folder));
  const auto given_up = std::find_if(result.failures.rbegin(), result.failures.rend(),
                                     [](const FailedAttempt& attempt) { return attempt.is_final; });
  if (result.succeeded) {
    log(Level::kInfo, fmt::format("Job {} completed successfully", result.id));
  } else {
    log(Level::kInfo, fmt::format("Job {} failed with state {} due to: {}", result.id,
                                  caught_signal() != 0 ? "KILLED" : "FAILED",
                                  given_up != result.failures.rend() ? "Task failed " + given_up->id.task_id()
                                                                     : "see the error below"));
  }
  log(Level::kInfo, result.counters.table());
  if (!result.succeeded) log(Level::kError, result.cause);
}

}  // namespace pipes
