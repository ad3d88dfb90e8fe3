#include "job/task_runner.h"

#include <unistd.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/log.h"
#include "base/text.h"
#include "job/tasks.h"

namespace pipes {
namespace {

std::string repeat_command(const AttemptId& id, const JobFolder& folder) {
  const std::string number = std::to_string(id.task);
  if (id.phase == Phase::kMap)
    return shell_command(
        {command_for_tool("pipes-child"), "--job", folder.path(), "--task", number, "--text"});
  return shell_command({command_for_tool("pipes-reduce"), "--job", folder.path(), "--partition", number});
}

}  // namespace

std::optional<Counters> TaskRunner::run(const Task& task, const SetIdle& set_idle) {
  const int64_t most = job_.conf().get_int(fmt::format("mapreduce.{}.maxattempts", name_of(task.phase)), 4);
  AttemptId id{job_.id(), task.phase, task.number};
  for (int64_t tries = 1;; ++tries, ++id.number) {
    if (commits_) id = folder_.claim_attempt(id);
    Attempt attempt(job_.context(), id, job_.conf());
    attempt.check_stop();
    attempt.on_idle = set_idle;
    begin(task, attempt);

    std::optional<Failure> failure;
    try {
      failure = try_attempt(attempt, [&] { task.work(attempt); });
    } catch (const Cancelled&) {
      keep_stderr(attempt);
      folder_.log_event("attempt-stopped", {{"attempt", id.text()}, {"status", attempt.status}});
      throw;
    }
    set_idle(false);
    keep_stderr(attempt);
    if (!failure) {
      if (dumps_ == Dumps::kFailed) unlink(attempt.dump_path.c_str());
      if (commits_ && !folder_.commit(id, attempt.counters)) {
        folder_.log_event("attempt-stopped",
                          {{"attempt", id.text()}, {"status", "another attempt finished first"}});
        return std::move(attempt.counters);
      }
      folder_.log_event(
          "attempt-finished",
          {{"attempt", id.text()}, {"status", attempt.status}, {"counters", attempt.counters.to_json()}});
      return std::move(attempt.counters);
    }
    if (commits_) folder_.discard_results(id);
    const bool is_final = failure->is_permanent || tries >= most;
    FailedAttempt failed{id, task.input, std::move(*failure), is_final, repeat_command(id, folder_)};
    task.on_failure(failed);
    log_failure(attempt, failed);
    if (is_final) return std::nullopt;
  }
}

void TaskRunner::begin(const Task& task, Attempt& attempt) {
  const AttemptId& id = attempt.id;
  if (dumps_ != Dumps::kNone) attempt.dump_path = folder_.make_folder_for(id) + "/dump";
  if (is_pipes_job(job_.conf()) && job_.conf().get_bool("mapreduce.pipes.commandfile.preserve", false))
    attempt.downlink_path = folder_.make_folder_for(id) + "/downlink.data";
  folder_.log_event("attempt-started", {{"attempt", id.text()},
                                        {"phase", name_of(id.phase)},
                                        {"task", id.task},
                                        {"number", id.number},
                                        {"input", task.input},
                                        {"input_size", task.input_size}});
  attempt.on_heartbeat = [this, &attempt, last = std::pair<std::string, uint64_t>(), beats = 0,
                          next = 0]() mutable {
    if (++beats < next || std::pair(attempt.status, attempt.input_done.load()) == last) return;
    next = beats + std::min(beats / 10, 30);  // A long task must not fill the log.
    last = {attempt.status, attempt.input_done};
    folder_.log_event("attempt-status",
                      {{"attempt", attempt.id.text()}, {"status", last.first}, {"input_done", last.second}});
  };
}

// A full disk, which may be why the attempt failed, must not hide the cause.
void TaskRunner::keep_stderr(const Attempt& attempt) const {
  try {
    if (attempt.log.size() > 0)
      write_file(folder_.make_folder_for(attempt.id) + "/stderr", attempt.log.text(), 0600);
  } catch (const Error& error) {
    warn("stderr file", error.what());
  }
}

void TaskRunner::log_failure(const Attempt& attempt, const FailedAttempt& failed) {
  const Failure& failure = failed.failure;
  Json fields = {{"attempt", failed.id.text()},        {"status", attempt.status},
                 {"summary", failure.summary},         {"details", failure.details},
                 {"stderr_tail", failure.stderr_tail}, {"records_sent", failure.records_sent},
                 {"is_final", failed.is_final},        {"repeat", failed.repeat_command}};
  if (failure.exit) fields["exit_code"] = failure.exit->code;
  if (failure.exit && failure.exit->signal != 0) fields["signal"] = failure.exit->signal;
  folder_.log_event("attempt-failed", fields);
}

std::string command_for_tool(const std::string& name) {
  const std::string beside = parent_path(own_executable()) + "/" + name;
  std::error_code ignored;
  return std::filesystem::equivalent(find_in_path(name).value_or(""), beside, ignored) ? name : beside;
}

}  // namespace pipes
