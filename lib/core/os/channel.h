// Descriptors that carry bytes or signals between threads and processes. Children inherit none by accident.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "os/file.h"

namespace pipes {

struct Pipe {
  // The kernel may refuse a large `capacity_bytes`, which costs only speed. 0 leaves its default.
  explicit Pipe(int capacity_bytes = 0);

  Fd read_end;
  Fd write_end;
};

void set_nonblocking(int fd);

// The bytes that wait in a pipe.
uint64_t bytes_in_pipe(int fd);

// A flag that is raised once, and that poll() can wait for. Thread-safe.
class Flag {
 public:
  Flag();

  void raise();
  bool is_raised() const { return is_raised_; }
  int fd() const { return fd_.get(); }

  // Returns whether it was raised within `time`.
  bool wait_for(std::chrono::milliseconds time) const;

 private:
  Fd fd_;
  std::atomic<bool> is_raised_ = false;
};

}  // namespace pipes
