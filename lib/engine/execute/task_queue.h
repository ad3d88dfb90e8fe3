#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "task/job_context.h"

namespace pipes {

// How many tasks may be under way at once. An idle one, which has all its input and uses no processor, counts
// only among `most`: a program linked to Apache's library sleeps for up to five seconds before it ends.
struct TaskLimits {
  size_t busy = 1;
  size_t most = 1;
};

// Tells the queue that a task is idle, or busy again.
using SetIdle = std::function<void(bool)>;

// Runs groups of tasks on threads, each group once those that it depends on have ended.
class TaskQueue {
 public:
  using Group = size_t;
  using Work = std::function<void(size_t index, const SetIdle&)>;

  // While the buffers of large records hold more than `large_record_bytes`, only the oldest task may grow
  // one. It never waits for a later task, so all get their turn.
  explicit TaskQueue(JobContext& context, size_t large_record_bytes = SIZE_MAX)
      : context_(context), large_record_bytes_(large_record_bytes) {}

  // Adds a task for each index below `count`. They start in order, after those of earlier groups.
  Group add(size_t count, TaskLimits limits, Work work, std::vector<Group> dependencies = {});

  // This thread works too. The first exception stops the job, and is thrown when its tasks have ended. It is
  // Cancelled only if no task threw anything else.
  void run();

 private:
  struct Tasks {
    size_t count;
    TaskLimits limits;
    Work work;
    std::vector<Group> dependencies;
    size_t started = 0;
    size_t ended = 0;
  };

  size_t room_in(const Tasks& group) const;
  void add_workers();
  void work(std::unique_lock<std::mutex>& lock);
  void run_task(Tasks& group, std::unique_lock<std::mutex>& lock);

  JobContext& context_;
  const size_t large_record_bytes_;
  std::vector<Tasks> groups_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::thread> threads_;
  size_t started_ = 0;
  std::set<size_t> running_;  // By the order in which they started.
  size_t busy_ = 0;
  std::exception_ptr error_;
  bool is_cancelled_ = false;
};

}  // namespace pipes
