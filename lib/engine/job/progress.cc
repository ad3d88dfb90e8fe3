#include "job/progress.h"

#include <algorithm>

#include "base/log.h"

namespace pipes {

int PhaseProgress::percent() const {
  if (tasks == 0) return 0;
  if (ended_tasks >= tasks) return 100;
  const double share =
      input == 0 ? 1.0 * ended_tasks / tasks : static_cast<double>(input_done) / static_cast<double>(input);
  return std::min(99, static_cast<int>(100 * share));
}

ProgressDisplay log_progress() {
  return {[last = std::string()](const JobProgress& progress) mutable {
    const std::string line =
        fmt::format(" map {}% reduce {}%", progress.map.percent(), progress.reduce.percent());
    if (std::exchange(last, line) != line) log(Level::kInfo, line);
  }};
}

ProgressMeter::ProgressMeter(ProgressDisplay display, int maps, int reduces)
    : display_(std::move(display)), progress_{{maps}, {reduces}} {
  show();
  ticker_ = std::thread([this] {
    std::unique_lock lock(mutex_);
    while (!ended_.wait_for(lock, display_.period, [&] { return progress_.is_last; })) show();
  });
}

ProgressMeter::~ProgressMeter() {
  {
    const std::lock_guard lock(mutex_);
    progress_.is_last = true;
    show();
  }
  ended_.notify_one();
  ticker_.join();
}

void ProgressMeter::set_input(Phase phase, uint64_t input) {
  const std::lock_guard lock(mutex_);
  of(progress_, phase).input = input;
}

void ProgressMeter::end_task(Phase phase, uint64_t input) {
  const std::lock_guard lock(mutex_);
  PhaseProgress& progress = of(progress_, phase);
  progress.input_done += input;
  if (++progress.ended_tasks == progress.tasks) show();
}

void ProgressMeter::add_input_done(Phase phase, int64_t input) {
  const std::lock_guard lock(mutex_);
  of(progress_, phase).input_done += static_cast<uint64_t>(input);
}

void ProgressMeter::show() {
  JobProgress now = progress_;
  for (const Attempt* attempt : running_) of(now, attempt->id.phase).input_done += attempt->input_done;
  display_.show(now);
}

ProgressMeter::Watch::Watch(ProgressMeter& meter, const Attempt& attempt) : meter_(meter), attempt_(attempt) {
  const std::lock_guard lock(meter_.mutex_);
  meter_.running_.push_back(&attempt_);
}

ProgressMeter::Watch::~Watch() {
  const std::lock_guard lock(meter_.mutex_);
  std::erase(meter_.running_, &attempt_);
}

}  // namespace pipes
