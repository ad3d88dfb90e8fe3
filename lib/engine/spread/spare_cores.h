#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace pipes {

// The cores that no task of the phase needs, running or waiting. Thread-safe.
class SpareCores {
 public:
  void begin_phase(size_t cores, size_t tasks) {
    all_ = cores;
    spare_ = static_cast<int64_t>(cores) - static_cast<int64_t>(tasks);
  }

  size_t all() const { return all_; }
  size_t count() const { return std::max<int64_t>(spare_, 0); }

  // Returns how many it got.
  size_t take(size_t wanted) {
    int64_t spare = spare_;
    int64_t taken = 0;
    do {
      taken = std::clamp<int64_t>(spare, 0, static_cast<int64_t>(wanted));
    } while (!spare_.compare_exchange_weak(spare, spare - taken));
    return taken;
  }

  // Also for each task that has ended, or that needs no core of its own.
  void give(size_t count) { spare_ += static_cast<int64_t>(count); }

 private:
  std::atomic<size_t> all_ = 1;
  std::atomic<int64_t> spare_ = 0;
};

}  // namespace pipes
