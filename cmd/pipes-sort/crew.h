#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <set>

namespace pipes {

// Threads that share out numbered tasks. The caller's is one of them, so the work is done even if no other
// can be started.
class Crew {
 public:
  // Once the buffers that large records have swollen hold `large_record_bytes`, only the oldest task may grow
  // one.
  Crew(size_t threads, size_t large_record_bytes)
      : threads_(threads), large_record_bytes_(large_record_bytes) {}

  size_t threads() const { return threads_; }

  // Calls `task` with each number below `count`, and waits. Throws what the first task to fail threw, after
  // which the crew does no more.
  void run(size_t count, const std::function<void(size_t)>& task);

  // For a long task to call often. Throws Cancelled if another has failed.
  void check_stop() const;

 private:
  void work(size_t count, const std::function<void(size_t)>& task);

  const size_t threads_;
  const size_t large_record_bytes_;
  std::atomic<bool> has_failed_ = false;
  std::mutex mutex_;
  std::condition_variable task_ended_;
  size_t next_ = 0;
  std::set<size_t> running_;
  std::exception_ptr error_;
};

}  // namespace pipes
