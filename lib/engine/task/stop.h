// How signals and time limits stop the work.
//
// Both raise a flag, so that work which watches it can be wound up in order. Much cannot watch: a write to a
// full pipe, a request to a silent server, a long listing. So a process that is still there 0.4 s later is
// ended by force. That is as safe as SIGKILL is: no output is half published, and the keeper clears up.
#pragma once

#include <chrono>
#include <functional>
#include <thread>

#include "os/channel.h"

namespace pipes {

// While it lives, SIGINT, SIGTERM and SIGHUP raise `flag`, and doom the process. The same signal a second
// time ends it at once. A signal that was ignored, as under nohup, stays so. Up to 64 may live at once, one
// for each job that the process runs. The first starts a thread.
class Interruption {
 public:
  explicit Interruption(Flag& flag);
  Interruption(const Interruption&) = delete;
  ~Interruption();

 private:
  std::atomic<Flag*>* slot_;
};

// Raises `flag` if it still lives after `seconds`. If it outlives that by the time for winding up, the
// process is ended by force, with status 1.
class Deadline {
 public:
  Deadline(double seconds, Flag& flag);
  ~Deadline();

  bool has_passed() const { return has_passed_; }

 private:
  Flag ended_;
  std::atomic<bool> has_passed_ = false;
  std::thread watcher_;
};

// If the process is ended by force while this lives, `act` is first given a thread, and up to `patience`. The
// other threads run on meanwhile, but none gets past this destructor, or into a Reprieve.
class LastAct {
 public:
  static constexpr std::chrono::milliseconds kShort{300};

  explicit LastAct(std::function<void()> its_act, std::chrono::milliseconds its_patience = kShort);
  LastAct(const LastAct&) = delete;
  ~LastAct();

  const std::function<void()> act;
  const std::chrono::milliseconds patience;
};

// While it lives, the process is not ended by force. For the few steps that must not be left half done.
class Reprieve {
 public:
  Reprieve();
  Reprieve(const Reprieve&) = delete;
  ~Reprieve();
};

// Has the process ended by force unless it soon ends by itself.
void doom_process();

// The signal that an Interruption caught, or 0.
int caught_signal();

// "the job was stopped by SIGTERM". There must have been a signal.
std::string describe_caught_signal();

// Ends the process by that signal, if there was one, so that a calling shell stops too.
void die_of_caught_signal();

}  // namespace pipes
