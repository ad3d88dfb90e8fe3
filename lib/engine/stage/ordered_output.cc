#include "stage/ordered_output.h"

#include "task/attempt.h"

namespace pipes {

OrderedOutput::Turn::~Turn() {
  if (is_finished_) return;
  const std::lock_guard lock(output_.mutex_);
  output_.is_abandoned_ = true;
  output_.changed_.notify_all();
}

void OrderedOutput::Turn::write(std::string_view bytes) {
  std::unique_lock lock(output_.mutex_);
  output_.changed_.wait(lock, [&] {
    return output_.is_abandoned_ || output_.current_ == index_ || output_.held_bytes_ < output_.budget_bytes_;
  });
  if (output_.is_abandoned_) throw Cancelled();
  Held& held = output_.held_[index_];
  if (output_.current_ != index_) {
    output_.held_bytes_ += held.writes.emplace_back(bytes).size();
    return;
  }
  output_.write_held(lock, held);
  lock.unlock();
  output_.sink_.write(bytes);
}

void OrderedOutput::Turn::finish() {
  std::unique_lock lock(output_.mutex_);
  output_.held_[index_].is_finished = true;
  // The task whose turn ends also writes for those after it that have finished.
  for (size_t index = index_; output_.current_ == index && output_.held_[index].is_finished; ++index) {
    output_.write_held(lock, output_.held_[index]);
    output_.held_.erase(output_.current_++);
  }
  output_.changed_.notify_all();
  is_finished_ = true;
}

void OrderedOutput::write_held(std::unique_lock<std::mutex>& lock, Held& held) {
  for (; !held.writes.empty(); held.writes.pop_front()) {
    lock.unlock();
    sink_.write(held.writes.front());
    lock.lock();
    held_bytes_ -= held.writes.front().size();
    changed_.notify_all();
  }
}

}  // namespace pipes
