#include "reporter.h"

#include <csignal>

namespace pipes::client {

Reporter::Reporter(Uplink& uplink) : uplink_(uplink) {
  sigset_t all;  // The new thread inherits this mask, and so leaves every signal to the program's own.
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const std::unique_ptr<sigset_t, void (*)(sigset_t*)> restore(
      &before, [](sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); });
  clock_ = std::thread(&Reporter::keep_time, this);
}

Reporter::~Reporter() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  stop_.notify_one();
  clock_.join();
}

void Reporter::keep_time() {
  std::unique_lock lock(mutex_);
  while (!stop_.wait_for(lock, std::chrono::seconds(1), [&] { return stopping_; }))
    due_.store(true, std::memory_order_relaxed);
}

int Reporter::counter_id(std::string_view group, std::string_view name) {
  if (const auto known = ids_.find({group, name}); known != ids_.end()) return known->second;
  const int id = static_cast<int>(sums_.size());
  uplink_.send({.code = Code::kRegisterCounter, .numbers = {id}, .bytes = {group, name}});
  ids_[{names_.emplace_back(group), names_.emplace_back(name)}] = id;
  sums_.emplace_back();
  return id;
}

void Reporter::refuse_counter(int id) {
  throw Error("counter " + std::to_string(id) + " did not come from getCounter()");
}

void Reporter::send_pending() {
  if (status_) uplink_.send({.code = Code::kStatus, .bytes = {*status_}});
  status_.reset();
  for (int id = 0; std::optional<uint64_t> & sum : sums_) {
    if (sum) uplink_.send({.code = Code::kIncrementCounter, .numbers = {id, static_cast<int64_t>(*sum)}});
    sum.reset();
    ++id;
  }
}

void Reporter::report() {
  due_.store(false, std::memory_order_relaxed);
  send_pending();
  uplink_.send({.code = Code::kProgress, .progress = progress_});
  uplink_.flush();
}

}  // namespace pipes::client
