#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>

#include <mutex>
#include <thread>
#include <vector>

#include "task/attempt.h"

namespace pipes {

struct PhaseProgress {
  int tasks = 0;
  int ended_tasks = 0;

  // Bytes of the maps' splits, or records of the reduces' partitions.
  uint64_t input = 0;
  uint64_t input_done = 0;

  // 100 only once every task has ended.
  int percent() const;
};

struct JobProgress {
  PhaseProgress map;
  PhaseProgress reduce;
  bool is_last = false;
};

// `show` is called at the start, every `period`, when a phase ends and at the end. Calls never overlap.
struct ProgressDisplay {
  std::function<void(const JobProgress&)> show;
  std::chrono::milliseconds period{1000};
};

// Hadoop's " map 40% reduce 0%", whenever that changes.
ProgressDisplay log_progress();

// Adds up how far a job's tasks have come. Thread-safe.
class ProgressMeter {
 public:
  ProgressMeter(ProgressDisplay display, int maps, int reduces);
  ProgressMeter(const ProgressMeter&) = delete;
  ~ProgressMeter();

  void set_input(Phase phase, uint64_t input);
  void end_task(Phase phase, uint64_t input);

  // For attempts in other processes: what they have read since the last call, or less than 0 to take it back.
  void add_input_done(Phase phase, int64_t input);

  // Counts what a running attempt has read, for as long as it lives.
  class Watch {
   public:
    Watch(ProgressMeter& meter, const Attempt& attempt);
    Watch(const Watch&) = delete;
    ~Watch();

   private:
    ProgressMeter& meter_;
    const Attempt& attempt_;
  };

 private:
  static PhaseProgress& of(JobProgress& progress, Phase phase) {
    return phase == Phase::kMap ? progress.map : progress.reduce;
  }
  void show();

  const ProgressDisplay display_;
  std::mutex mutex_;
  std::condition_variable ended_;
  JobProgress progress_;
  std::vector<const Attempt*> running_;
  std::thread ticker_;
};

}  // namespace pipes
