#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "links.h"

namespace pipes::client {

// Holds a task's status, progress and counter sums, and sends them about once a second.
//
// A thread raises a flag each second, so asking whether a report is due costs one load. Reading the clock
// every Nth record would need no thread, but would fall silent in a task that turns slow. The thread sends
// nothing itself: a task that hangs must look hung.
class Reporter {
 public:
  explicit Reporter(Uplink& uplink);
  ~Reporter();

  // Says that the task is alive.
  void tick() {
    if (due_.load(std::memory_order_relaxed)) [[unlikely]]
      report();
  }

  void set_status(const std::string& status) { status_ = status; }
  void set_progress(float progress) { progress_ = progress; }

  // Registers the counter the first time that it is named.
  int counter_id(std::string_view group, std::string_view name);

  void increment(int id, uint64_t amount) {
    if (static_cast<size_t>(id) >= sums_.size()) [[unlikely]]
      refuse_counter(id);
    sums_[id] = sums_[id].value_or(0) + amount;
  }

  // Sends the status and the sums that have not been sent.
  void send_pending();

 private:
  void report();
  void keep_time();
  [[noreturn]] static void refuse_counter(int id);

  Uplink& uplink_;
  std::optional<std::string> status_;
  float progress_ = 0;
  std::deque<std::string> names_;  // What the views in ids_ point to.
  std::map<std::pair<std::string_view, std::string_view>, int> ids_;
  std::vector<std::optional<uint64_t>> sums_;

  std::atomic<bool> due_ = true;
  std::mutex mutex_;
  std::condition_variable stop_;
  bool stopping_ = false;
  std::thread clock_;
};

}  // namespace pipes::client
