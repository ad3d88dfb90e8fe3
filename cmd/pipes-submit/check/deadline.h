#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <thread>

#include "os/channel.h"

namespace pipes {

// Raises `stop`, as Ctrl-C would, if this still lives after `seconds`. Some work does not watch that flag,
// such as waiting for standard input. So if this lives on for half a second more, `give_up` is called, on
// another thread.
class Deadline {
 public:
  Deadline(double seconds, Flag& stop, std::function<void()> give_up);
  Deadline(const Deadline&) = delete;
  ~Deadline();

  bool has_passed() const { return has_passed_; }

 private:
  std::promise<void> ended_;
  std::atomic<bool> has_passed_ = false;
  std::thread watcher_;
};

}  // namespace pipes
