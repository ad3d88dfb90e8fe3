#include "job/scheduler.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "os/memory.h"

namespace pipes {
namespace {

constexpr uint64_t kMaxIdleTasks = 64;
constexpr uint64_t kDescriptorsForIdleTask = 12;

class Scheduler {
 public:
  using Work = std::function<void(size_t, const SetIdle&)>;

  Scheduler(Flag& stop, size_t count, size_t slots, size_t max_idle, const Work& work)
      : stop_(stop), count_(count), slots_(slots), max_workers_(slots + max_idle), work_(work) {}

  void run() {
    std::unique_lock lock(mutex_);
    busy_ = workers_ = 1;
    add_workers();
    lock.unlock();
    work_until_done();

    for (lock.lock(); !threads_.empty(); lock.lock()) {
      std::thread thread = std::move(threads_.back());
      threads_.pop_back();
      lock.unlock();
      thread.join();
    }
    if (error_) std::rethrow_exception(error_);
  }

 private:
  void add_workers() {
    for (size_t waiting = count_ - next_;
         waiting > (next_ == 0 ? 1 : 0) && busy_ < slots_ && workers_ < max_workers_; --waiting) {
      try {
        threads_.emplace_back([this] { work_until_done(); });
      } catch (const std::system_error&) {
        return;  // The workers that there are will do.
      }
      ++workers_;
      ++busy_;
    }
  }

  void work_until_done() {
    bool is_idle = false;
    const SetIdle set_idle = [&](bool now_idle) {
      const std::lock_guard lock(mutex_);
      if (std::exchange(is_idle, now_idle) == now_idle) return;
      now_idle ? --busy_ : ++busy_;
      if (!error_) add_workers();
    };
    std::unique_lock lock(mutex_);
    while (next_ < count_ && !error_ && busy_ <= slots_) {
      const size_t index = next_++;
      lock.unlock();
      std::exception_ptr error;
      bool is_cause = true;
      try {
        work_(index, set_idle);
      } catch (const Cancelled&) {
        error = std::current_exception();
        is_cause = false;
      } catch (...) {
        error = std::current_exception();
      }
      lock.lock();
      if (std::exchange(is_idle, false)) ++busy_;
      if (error && !has_cause_) {
        error_ = error;
        has_cause_ = is_cause;
      }
      if (error) stop_.raise();
    }
    --busy_;
    --workers_;
  }

  Flag& stop_;
  const size_t count_;
  const size_t slots_;
  const size_t max_workers_;
  const Work& work_;
  std::mutex mutex_;
  size_t next_ = 0;
  size_t workers_ = 0;
  size_t busy_ = 0;
  std::vector<std::thread> threads_;
  std::exception_ptr error_;
  bool has_cause_ = false;  // Cancelled is only the echo of another task's error, which may come later.
};

}  // namespace

void run_in_parallel(Job& job, Phase phase, size_t count, const Scheduler::Work& work) {
  auto slots = static_cast<size_t>(job.resources().jobs);
  const uint64_t affordable = descriptor_limit() / kDescriptorsForIdleTask;
  size_t max_idle = std::min(kMaxIdleTasks, affordable - std::min<uint64_t>(affordable, 2 * slots + 2));

  const std::string key = fmt::format("mapreduce.local.{}.tasks.maximum", name_of(phase));
  if (job.conf().has(key)) {
    const int64_t most = job.conf().get_int(key, 1);
    if (most < 1) throw UsageError("{} must be at least 1, not {}", key, most);
    slots = job.conf().has("pipes.jobs") ? std::min<size_t>(slots, most)
                                         : std::min<size_t>(most, slots + max_idle);
    max_idle = std::min<size_t>(max_idle, most - slots);
  }
  Scheduler(job.context().stop, count, slots, max_idle, work).run();
}

}  // namespace pipes
