#pragma once

#include "os/channel.h"

namespace pipes {

// While it lives, SIGINT, SIGTERM and SIGHUP raise `flag`, so that work can be wound up in order. The same
// signal a second time ends the process at once. A signal that was ignored, as under nohup, stays so. Up to
// 64 may live at once, one for each job that the process runs.
class Interruption {
 public:
  explicit Interruption(Flag& flag);
  Interruption(const Interruption&) = delete;
  ~Interruption();

 private:
  std::atomic<Flag*>* slot_;
};

// The signal that an Interruption caught, or 0.
int caught_signal();

// Ends the process by that signal, if there was one, so that a calling shell stops too.
void die_of_caught_signal();

}  // namespace pipes
