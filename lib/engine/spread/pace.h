#pragma once

#include <atomic>
#include <chrono>

namespace pipes {

// What has been measured of a program. Any thread may read and write it.
struct Pace {
  std::atomic<double> start_seconds = 0;     // To start and to end. 0 until it has been tried.
  std::atomic<double> seconds_per_byte = 0;  // 0 if it was too quick to tell.
};

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
};

}  // namespace pipes
