#include "spread/spread_program.h"

#include "base/text.h"
#include "spread/input_variables.h"

namespace pipes {
namespace {

// A mapper that seeks a word in its file's name finds it in this one, if any input has it.
std::string joined_names(std::span<const NumberedSplit> splits) {
  constexpr size_t kMostNameBytes = 16 << 10;
  constexpr size_t kMostNames = 100;
  std::string all;
  for (size_t i = 0; i + 1 < splits.size() && all.size() < kMostNameBytes;
       i += splits.size() / kMostNames + 1)
    all += splits[i].split.ranges.at(0).uri;
  return all + splits.back().split.ranges.at(0).uri;
}

}  // namespace

void SpreadProgram::test_on(std::span<const NumberedSplit> splits) {
  start_test([this, splits]() -> std::optional<std::string> {
    if (const std::optional<std::string> use = find_input_variable(job_))
      return "may depend on its input file, since " + *use;
    return try_in_pieces(trial(splits[0].task, joined_names(splits)),
                         sample_splits(*job_.input_format, splits, sample_budget_bytes()));
  });
}

void SpreadProgram::test_on(Sample sample, int task) {
  start_test([this, task, shared = std::make_shared<Sample>(std::move(sample))] {
    return try_in_pieces(trial(task, {}), *shared);
  });
}

Trial SpreadProgram::trial(int task, std::string file_name) {
  const size_t budget_bytes = std::max<size_t>(job_.resources.memory_bytes / 128, 256 << 10);
  return {job_,         role,       *step, reducer_,        task, std::move(file_name), cores.all(),
          budget_bytes, stop_test_, pace,  rests_on_reducer};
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
