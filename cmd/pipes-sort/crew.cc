#include "crew.h"

#include <algorithm>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "base/buffer.h"
#include "base/error.h"

namespace pipes {

void Crew::run(size_t count, const std::function<void(size_t)>& task) {
  next_ = 0;
  std::vector<std::jthread> others;
  try {
    while (others.size() + 1 < std::min(threads_, count)) others.emplace_back([&] { work(count, task); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): those that did start take its tasks.
  }
  work(count, task);
  others.clear();
  if (error_) std::rethrow_exception(error_);
}

void Crew::check_stop() const {
  if (has_failed_) throw Cancelled();
}

void Crew::work(size_t count, const std::function<void(size_t)>& task) {
  size_t number = 0;
  const LargeBufferGate gate = [&](const std::atomic<size_t>& total_bytes) {
    std::unique_lock waiting(mutex_);
    task_ended_.wait(
        waiting, [&] { return error_ || total_bytes <= large_record_bytes_ || *running_.begin() == number; });
    check_stop();
  };
  const LargeBufferGate* const outer_gate = std::exchange(large_buffer_gate, &gate);
  for (std::unique_lock lock(mutex_); next_ < count && !error_;) {
    number = next_++;
    try {
      running_.insert(number);
      lock.unlock();
      task(number);
      lock.lock();
    } catch (...) {
      if (!lock) lock.lock();
      if (!error_) error_ = std::current_exception();
      has_failed_ = true;
    }
    running_.erase(number);
    task_ended_.notify_all();
  }
  large_buffer_gate = outer_gate;
}

}  // namespace pipes
