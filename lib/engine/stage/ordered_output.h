#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <string>

#include "base/bytes.h"

namespace pipes {

// Lets tasks that run at once write to one sink in the order of their indexes, so that the bytes do not
// depend on which is quicker. The earliest unfinished task writes straight through. The others' writes are
// held, whole, up to a budget, and past that they wait. Thread-safe.
class OrderedOutput {
 public:
  // `sink` must outlive it.
  OrderedOutput(ByteSink& sink, size_t budget_bytes) : sink_(sink), budget_bytes_(budget_bytes) {}

  // One task's turn. Destroying it unfinished makes all other writes throw Cancelled.
  class Turn final : public ByteSink {
   public:
    Turn(OrderedOutput& output, size_t index) : output_(output), index_(index) {}
    Turn(const Turn&) = delete;
    ~Turn() override;

    void write(std::string_view bytes) override;
    void finish() override;

   private:
    OrderedOutput& output_;
    const size_t index_;
    bool is_finished_ = false;
  };

 private:
  struct Held {
    std::deque<std::string> writes;
    bool is_finished = false;
  };

  // Only the thread that has the current turn may call it.
  void write_held(std::unique_lock<std::mutex>& lock, Held& held);

  ByteSink& sink_;
  const size_t budget_bytes_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<size_t, Held> held_;
  size_t held_bytes_ = 0;
  size_t current_ = 0;
  bool is_abandoned_ = false;
};

}  // namespace pipes
