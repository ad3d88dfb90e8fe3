#include "spread/spread_program.h"

#include "base/text.h"
#include "spread/input_variables.h"

namespace pipes {

void SpreadProgram::test_on(std::span<const NumberedSplit> splits) {
  start_test([this, splits]() -> std::optional<std::string> {
    if (const std::optional<std::string> use = find_input_variable(job_))
      return "may depend on its input file, since " + *use;
    const auto name_of_file = [](const Split& split) { return split.ranges.at(0).uri; };
    return try_in_pieces(trial(splits[0].task, {name_of_file(splits[0].split),
                                                name_of_file(splits.back().split), "file:/0/0"}),
                         sample_splits(*job_.input_format, splits, sample_budget_bytes()));
  });
}

void SpreadProgram::test_on(Sample sample, int task) {
  start_test([this, task, shared = std::make_shared<Sample>(std::move(sample))] {
    return try_in_pieces(trial(task, {}), *shared);
  });
}

Trial SpreadProgram::trial(int task, std::vector<std::string> file_names) {
  const size_t budget_bytes = std::max<size_t>(job_.resources.memory_bytes / 128, 256 << 10);
  return {job_,        role,         *step,      reducer_, task, std::move(file_names),
          cores.all(), budget_bytes, stop_test_, pace};
}

size_t SpreadProgram::sample_budget_bytes() const { return job_.resources.memory_bytes / cores.all() / 32; }

void SpreadProgram::start_test(std::function<std::optional<std::string>()> test) {
  if (Verdict untested = Verdict::kUntested; !verdict_.compare_exchange_strong(untested, Verdict::kUnderWay))
    return;
  const auto run = [this, test = std::move(test)] {
    const LogScope scope(job_.context.log);
    try {
      if (const std::optional<std::string> reason = test()) return refuse(*reason);
      verdict_ = Verdict::kPassed;
    } catch (const Cancelled&) {
      verdict_ = Verdict::kFailed;
    } catch (const std::exception& error) {
      refuse("could not be tested: " + excerpt(error.what()));
    }
  };
  try {
    test_ = std::async(std::launch::async, run);
  } catch (const std::system_error&) {
    refuse("could not be tested, for want of a thread");
  }
}

void SpreadProgram::end_test(std::chrono::milliseconds patience) {
  if (!test_.valid()) return;
  if (test_.wait_for(patience) != std::future_status::ready) stop_test_.raise();
  test_.wait();
}

void SpreadProgram::refuse(std::string_view reason) {
  warn(fmt::format("spread {}", name_of(role)),
       fmt::format("--spread leaves each {0} whole: the {0} {1}", name_of(role), reason));
  verdict_ = Verdict::kFailed;
}

void SpreadProgram::note_failure(const AttemptId& attempt) {
  const std::lock_guard lock(mutex_);
  failed_tasks_.insert(attempt.task);
}

bool SpreadProgram::has_failed(const AttemptId& attempt) {
  const std::lock_guard lock(mutex_);
  return failed_tasks_.contains(attempt.task);
}

}  // namespace pipes
