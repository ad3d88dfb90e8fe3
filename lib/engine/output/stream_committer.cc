#include "output/stream_committer.h"

#include <chrono>

#include "base/log.h"

namespace pipes {

class StreamCommitter::Turn final : public ByteSink {
 public:
  Turn(StreamCommitter& committer, size_t turn) : committer_(committer), turn_(turn) {}
  void write(std::string_view bytes) override { committer_.write(turn_, bytes); }

 private:
  StreamCommitter& committer_;
  const size_t turn_;
};

StreamCommitter::StreamCommitter(const JobContext& context, ByteSink& sink, const std::vector<int>& tasks,
                                 size_t budget_bytes)
    : context_(context), sink_(sink), budget_bytes_(budget_bytes) {
  for (const int task : tasks) turn_of_task_.emplace(task, turn_of_task_.size());
}

std::string StreamCommitter::work_folder(const AttemptId& attempt) const {
  return fmt::format("{}/{}.output", context_.scratch_folder, attempt.text());
}

std::unique_ptr<ByteSink> StreamCommitter::open_part(const AttemptId& attempt, const std::string&) {
  return std::make_unique<Turn>(*this, turn_of_task_.at(attempt.task));
}

void StreamCommitter::write(size_t turn, std::string_view bytes) {
  std::unique_lock lock(mutex_);
  const auto may_write = [&] { return current_ == turn || held_bytes_ < budget_bytes_; };
  while (!changed_.wait_for(lock, std::chrono::milliseconds(20), may_write)) context_.check_stop();
  Held& held = held_[turn];
  if (current_ != turn) {
    held_bytes_ += held.writes.emplace_back(bytes).size();
    return;
  }
  write_held(lock, held);
  lock.unlock();
  sink_.write(bytes);
}

bool StreamCommitter::commit_attempt(const AttemptId& attempt, const Counters&) {
  if (const std::string folder = work_folder(attempt); is_folder(folder) && !list_folder(folder).empty()) {
    warn("side files",
         "a task wrote files in mapreduce.task.output.dir, which are dropped since there is no --output");
  }
  std::unique_lock lock(mutex_);
  size_t turn = turn_of_task_.at(attempt.task);
  held_[turn].is_committed = true;
  // The task whose turn ends also writes for those after it that have ended.
  for (; current_ == turn && held_[turn].is_committed; ++turn) {
    write_held(lock, held_[turn]);
    held_.erase(current_++);
  }
  changed_.notify_all();
  return true;
}

void StreamCommitter::write_held(std::unique_lock<std::mutex>& lock, Held& held) {
  for (; !held.writes.empty(); held.writes.pop_front()) {
    lock.unlock();
    sink_.write(held.writes.front());
    lock.lock();
    held_bytes_ -= held.writes.front().size();
    changed_.notify_all();
  }
}

}  // namespace pipes
