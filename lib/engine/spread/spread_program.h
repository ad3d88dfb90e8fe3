#pragma once

#include <atomic>
#include <future>
#include <mutex>
#include <set>

#include "spread/shelf.h"
#include "spread/spare_cores.h"
#include "spread/trial.h"

namespace pipes {

// A job's mapper, combiner or reducer under --spread, and what is known of it. Thread-safe.
class SpreadProgram {
 public:
  enum class Verdict { kUntested, kUnderWay, kPassed, kFailed };

  // The references must outlive it. `reducer` is as Trial's.
  SpreadProgram(const Job& job, Role its_role, std::unique_ptr<Step> its_step, const Step* reducer,
                SpareCores& its_cores, Shelf& its_shelf)
      : role(its_role),
        step(std::move(its_step)),
        cores(its_cores),
        shelf(its_shelf),
        job_(job),
        reducer_(reducer) {}
  ~SpreadProgram() { end_test({}); }

  // These start the test on a thread, unless it has been started. It warns if the program fails.
  void test_on(std::span<const NumberedSplit> splits);
  void test_on(Sample sample, int task);

  // Stops the test, if it does not end within `patience`.
  void end_test(std::chrono::milliseconds patience);

  // Fails the program, with the warning. `reason` follows the role's name.
  void refuse(std::string_view reason);

  Verdict verdict() const { return verdict_; }
  size_t sample_budget_bytes() const;

  // A task that has failed in pieces is tried whole, so that its report is that of a plain run.
  void note_failure(const AttemptId& attempt);
  bool has_failed(const AttemptId& attempt);

  const Role role;
  const std::unique_ptr<Step> step;
  SpareCores& cores;
  Shelf& shelf;
  Pace pace;
  std::span<const NumberedSplit> splits_to_test;  // Tested once a map runs, and not if all are done already.
  std::atomic<uint64_t> added_processes = 0;
  std::atomic<bool> rests_on_reducer = false;  // As Trial's.

 private:
  void start_test(std::function<std::optional<std::string>()> test);
  Trial trial(int task, std::string file_name);

  const Job& job_;
  const Step* const reducer_;
  std::atomic<Verdict> verdict_ = Verdict::kUntested;
  std::mutex mutex_;
  std::set<int> failed_tasks_;
  Flag stop_test_;
  std::future<void> test_;
};

}  // namespace pipes
