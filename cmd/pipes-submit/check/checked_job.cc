#include "check/checked_job.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <future>
#include <thread>

#include "base/log.h"
#include "base/text.h"
#include "conf/keys.h"
#include "event/event.h"
#include "os/file.h"
#include "run/runners.h"

namespace pipes {
namespace {

using std::chrono::steady_clock;

constexpr size_t kRetryLines = 6;

// Raises `stop`, as Ctrl-C would, if this still lives after `seconds`. Some work does not watch that flag,
// such as waiting for standard input. So if this lives on for half a second more, `give_up` is called, on
// another thread.
class Deadline {
 public:
  Deadline(double seconds, Flag& stop, std::function<void()> give_up) {
    watcher_ =
        std::jthread([this, seconds, &stop, give_up = std::move(give_up), ended = ended_.get_future()] {
          if (ended.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready) return;
          has_passed_ = true;
          stop.raise();
          if (ended.wait_for(std::chrono::milliseconds(500)) != std::future_status::ready) give_up();
        });
  }
  ~Deadline() { ended_.set_value(); }

  bool has_passed() const { return has_passed_; }

 private:
  std::promise<void> ended_;
  std::atomic<bool> has_passed_ = false;
  std::jthread watcher_;  // Last, so that it is joined first.
};

double seconds_since(steady_clock::time_point start) {
  return std::chrono::duration<double>(steady_clock::now() - start).count();
}

std::optional<std::string> strict_cause(const JobResult& result, const Log& log) {
  if (!result.succeeded) return std::nullopt;
  std::vector<std::string> reasons = log.hazards();
  if (!result.failures.empty()) {
    const AttemptState& first = result.failures.front();
    reasons.push_back(fmt::format("{} failed, and a task may not need a retry. First, {}",
                                  count_of(result.failures.size(), "attempt"),
                                  first.describe_failure(kRetryLines)));
  }
  if (reasons.empty()) return std::nullopt;
  return "--strict fails the job: " + join(reasons, "\n  and: ");
}

void write_report(const std::string& path, const std::string& text) {
  if (path != "-") make_folders(parent_path(absolute_path(path)));
  write_file(path, text);
}

}  // namespace

void CheckOptions::check_combination(std::string_view job_output) const {
  if ((output.is_unordered || output.updates) && output.folder.empty())
    throw UsageError("--expect-unordered and --expect-update need --expect DIR");
  if ((job_output == "-") + (junit_path == "-") + (summary_path == "-") > 1)
    throw UsageError("only one of -output, --junit and --summary can be standard output");
  for (const std::string& path : {junit_path, summary_path}) {
    if (path.empty() || path == "-") continue;
    std::string place = absolute_path(path);
    while (!is_visible(place)) place = parent_path(place);
    if (access(place.c_str(), W_OK) != 0 || is_folder(place) == (place == absolute_path(path)))
      throw UsageError("cannot write the report {}", printable(path));
  }
}

const JobResult& CheckedJob::run(JobRequest request, const Runner& runner) {
  const auto start = steady_clock::now();
  report_.started_ms = now_ms();
  report_.name =
      request.settings.has(keys.job_name) ? request.settings.get_raw(keys.job_name) : "pipes-submit";
  request.progress.show = [this, start, show = request.progress.show,
                           is_mapping = true](const JobProgress& progress) mutable {
    if (is_mapping) report_.map_seconds = seconds_since(start);
    is_mapping = progress.map.ended_tasks < progress.map.tasks;
    show(progress);
  };
  if (options_.is_strict)
    request.last_check = [this](const JobResult& result) { return strict_cause(result, context_.log); };
  const auto end = [&] {
    report_.job_seconds = seconds_since(start);
    report_.hazards = context_.log.hazards();
  };
  try {
    if (!options_.output.folder.empty()) options_.output.check_usable(request);
    report_.job = run_in_time(std::move(request), context_, runner);
  } catch (const std::exception& error) {
    report_.job.cause = error.what();
    end();
    judge();
    throw;
  }
  end();
  return report_.job;
}

JobResult CheckedJob::run_in_time(JobRequest request, JobContext& context, const Runner& runner) {
  if (options_.timeout_seconds == 0) return runner(request, context);
  const std::string cause = fmt::format(
      "the job timed out: it took more than the {} seconds that --timeout allows", options_.timeout_seconds);
  std::atomic<bool> has_started = false;
  const Deadline deadline(options_.timeout_seconds, context.stop, [&] {
    if (has_started) return;
    const LogScope scope(context_.log);
    report_.job.succeeded = false;
    report_.job.cause = cause + ", and none of its tasks had started";
    report_.job_seconds = options_.timeout_seconds;
    log(Level::kError, report_.job.cause);
    try {
      write_reports();
    } catch (const Error& error) {
      log(Level::kError, error.what());
    }
    _exit(1);  // The keeper clears up.
  });
  request.on_start = [&, other = request.on_start](const std::string& folder) {
    has_started = true;
    if (other) other(folder);
  };
  request.last_check = [&, other = request.last_check](const JobResult& result) {
    if (deadline.has_passed()) return std::optional(cause);
    return other ? other(result) : std::nullopt;
  };
  return runner(request, context);
}

const CheckReport& CheckedJob::judge() {
  const JobResult& job = report_.job;
  for (const ExpectedCounter& counter : options_.counters)
    check(counter.name(), [&] { return counter.compare(job.counters); });
  if (options_.shakes) check("shake", [&] { return shake_job(); });
  if (!options_.output.folder.empty()) {
    ExpectedOutput output = options_.output;
    output.updates = output.updates && report_.passed();  // An output in doubt is no standard.
    check("expect", [&] { return output.compare(job); });
  }
  write_reports();
  return report_;
}

void CheckedJob::check(const std::string& name, const std::function<Verdict()>& make_verdict) {
  if (!report_.job.succeeded) return report_.unrun_checks.push_back(name);
  const auto start = steady_clock::now();
  Verdict verdict;
  try {
    verdict = make_verdict();
  } catch (const Cancelled&) {
    verdict = {.passed = false, .message = "stopped by a signal"};
  } catch (const std::exception& error) {
    verdict = {.passed = false, .message = printable(error.what())};
  }
  verdict.name = name;
  verdict.seconds = seconds_since(start);
  report_.verdicts.push_back(std::move(verdict));
}

Verdict CheckedJob::shake_job() {
  const ShakeResult result = shake(report_.job, options_.shake, context_.keeper, [&](JobRequest request) {
    JobContext context(context_.keeper);
    context.log.set_writer({});
    return run_in_time(std::move(request), context, run_locally);
  });
  const uint64_t seed = options_.shake.seed;
  report_.shake_seed = seed;
  const std::string runs = count_of(result.runs, "run");
  if (result.dependences.empty())
    return {.message = fmt::format("no dependence found in {} (seed {})", runs, seed)};
  std::string message = "the result can change on a cluster";
  for (const auto& [freedom, evidence] : result.dependences) {
    report_.depends_on.emplace_back(freedom);
    message += fmt::format("\ndepends on: {}\n{}", freedom, evidence);
  }
  message +=
      fmt::format("\nseed: {} (--shake-seed). If the job gives a freedom up, name it in --shake-skip", seed);
  return {.passed = false, .message = message};
}

void CheckedJob::write_reports() const {
  if (!options_.junit_path.empty()) write_report(options_.junit_path, junit_xml(report_));
  if (!options_.summary_path.empty()) write_report(options_.summary_path, summary_json(report_));
}

}  // namespace pipes
