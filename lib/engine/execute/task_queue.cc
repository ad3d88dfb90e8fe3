#include "execute/task_queue.h"

#include <algorithm>
#include <utility>

#include "base/buffer.h"

namespace pipes {

TaskQueue::Group TaskQueue::add(size_t count, TaskLimits limits, Work work, std::vector<Group> dependencies) {
  groups_.push_back({count, limits, std::move(work), std::move(dependencies)});
  return groups_.size() - 1;
}

void TaskQueue::run() {
  std::unique_lock lock(mutex_);
  work(lock);
  lock.unlock();
  for (std::thread& thread : threads_) thread.join();
  if (error_) std::rethrow_exception(error_);
  if (is_cancelled_) throw Cancelled();
}

// How many of its tasks could start now.
size_t TaskQueue::room_in(const Tasks& group) const {
  const auto has_ended = [&](Group other) { return groups_[other].ended == groups_[other].count; };
  if (error_ || is_cancelled_ || !std::ranges::all_of(group.dependencies, has_ended)) return 0;
  return std::min({group.count - group.started, group.limits.busy - std::min(busy_, group.limits.busy),
                   group.limits.most - (group.started - group.ended)});
}

// Sees that there is a worker for each task that could start. So a job of one map and one reduce makes no
// thread.
void TaskQueue::add_workers() {
  size_t wanted = running_.size();
  for (const Tasks& group : groups_) wanted += room_in(group);
  for (size_t woken = running_.size(); woken < wanted; ++woken) changed_.notify_one();
  try {
    while (threads_.size() + 1 < wanted) {
      threads_.emplace_back([this] {
        const LogScope scope(context_.log);
        std::unique_lock lock(mutex_);
        work(lock);
      });
    }
  } catch (const std::exception&) {
    // The workers that there are will do.
  }
}

void TaskQueue::work(std::unique_lock<std::mutex>& lock) {
  while (true) {
    const auto ready = std::ranges::find_if(groups_, [&](const Tasks& group) { return room_in(group) > 0; });
    if (ready != groups_.end()) {
      run_task(*ready, lock);
    } else if (!running_.empty()) {
      changed_.wait(lock);
    } else {
      return changed_.notify_all();
    }
  }
}

void TaskQueue::run_task(Tasks& group, std::unique_lock<std::mutex>& lock) {
  bool is_idle = false;
  const SetIdle set_idle = [&](bool now_idle) {
    const std::lock_guard guard(mutex_);
    if (std::exchange(is_idle, now_idle) == now_idle) return;
    now_idle ? --busy_ : ++busy_;
    add_workers();
  };
  const size_t turn = started_++;
  const LargeBufferGate gate = [&](const std::atomic<size_t>& total_bytes) {
    const auto is_oldest = [&] {
      const std::lock_guard guard(mutex_);
      return *running_.begin() == turn;
    };
    while (total_bytes > large_record_bytes_ && !is_oldest()) {
      if (context_.stop.wait_for(std::chrono::milliseconds(5))) throw Cancelled();
    }
  };
  const LargeBufferGate* const outer_gate = std::exchange(large_buffer_gate, &gate);
  const size_t index = group.started++;
  running_.insert(turn);
  ++busy_;
  add_workers();
  lock.unlock();
  try {
    group.work(index, set_idle);
    lock.lock();
  } catch (const Cancelled&) {  // Often the echo of another task's error, which may come later.
    lock.lock();
    is_cancelled_ = true;
  } catch (...) {
    lock.lock();
    if (!error_) error_ = std::current_exception();
  }
  if (error_ || is_cancelled_) context_.stop.raise();
  ++group.ended;
  running_.erase(turn);
  large_buffer_gate = outer_gate;
  if (!is_idle) --busy_;
}

}  // namespace pipes
