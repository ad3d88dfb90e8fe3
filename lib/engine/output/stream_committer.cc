#include <chrono>
#include <condition_variable>
#include <deque>

#include "base/log.h"
#include "output/committer.h"

namespace pipes {
namespace {

// The earliest unfinished task writes straight through. The others' writes are held, whole, up to the budget,
// and past that they wait.
class StreamCommitter final : public OutputCommitter {
 public:
  StreamCommitter(const JobContext& context, ByteSink& sink, const std::vector<int>& tasks,
                  size_t budget_bytes)
      : context_(context), sink_(sink), budget_bytes_(budget_bytes) {
    for (const int task : tasks) turn_of_task_.emplace(task, turn_of_task_.size());
  }

  std::string work_folder(const AttemptId& attempt) const override {
    return fmt::format("{}/{}.output", context_.scratch_folder, attempt.text());
  }

  std::unique_ptr<ByteSink> open_part(const AttemptId& attempt, const std::string&) override {
    return std::make_unique<Turn>(*this, turn_of_task_.at(attempt.task));
  }

  bool commit_attempt(const AttemptId& attempt, const Counters&) override {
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

  void abort_attempt(const AttemptId&) override {}
  bool can_abort_attempts() const override { return false; }

 private:
  struct Turn final : ByteSink {
    Turn(StreamCommitter& its_committer, size_t its_turn) : committer(its_committer), turn(its_turn) {}
    void write(std::string_view bytes) override { committer.write(turn, bytes); }

    StreamCommitter& committer;
    const size_t turn;
  };

  struct Held {
    std::deque<std::string> writes;
    bool is_committed = false;
  };

  void write(size_t turn, std::string_view bytes) {
    std::unique_lock lock(mutex_);
    const auto may_write = [&] { return current_ == turn || held_bytes_ + bytes.size() <= budget_bytes_; };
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

  // Only the thread that has the current turn may call it.
  void write_held(std::unique_lock<std::mutex>& lock, Held& held) {
    for (; !held.writes.empty(); held.writes.pop_front()) {
      lock.unlock();
      sink_.write(held.writes.front());
      lock.lock();
      held_bytes_ -= held.writes.front().size();
      changed_.notify_all();
    }
  }

  const JobContext& context_;
  ByteSink& sink_;
  const size_t budget_bytes_;
  std::map<int, size_t> turn_of_task_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<size_t, Held> held_;
  size_t held_bytes_ = 0;
  size_t current_ = 0;
};

}  // namespace

std::unique_ptr<OutputCommitter> make_stream_committer(const JobContext& context, ByteSink& sink,
                                                       const std::vector<int>& tasks, size_t budget_bytes) {
  return std::make_unique<StreamCommitter>(context, sink, tasks, budget_bytes);
}

}  // namespace pipes
