#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <thread>

namespace pipes {

// Stops a job, as Ctrl-C would, if this still lives after `seconds`. A job that has not started its tasks
// cannot be stopped so, as when it waits for standard input. Then `give_up` is called, on another thread.
class Deadline {
 public:
  Deadline(double seconds, std::function<void()> give_up);
  Deadline(const Deadline&) = delete;
  ~Deadline();

  bool has_passed() const { return has_passed_; }

 private:
  std::promise<void> ended_;
  std::atomic<bool> has_passed_ = false;
  std::thread watcher_;
};

}  // namespace pipes
