#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "job/job.h"
#include "output/committer.h"

namespace pipes {

// Writes tasks' parts to one sink in the order of a list, so that the bytes do not depend on which task is
// quicker. The earliest unfinished task writes straight through. The others' writes are held, whole, up to a
// budget, and past that they wait. What was written cannot be taken back, so a task gets one attempt.
class StreamCommitter final : public OutputCommitter {
 public:
  // `context` and `sink` must outlive it.
  StreamCommitter(const JobContext& context, ByteSink& sink, const std::vector<int>& tasks,
                  size_t budget_bytes);

  std::string work_folder(const AttemptId& attempt) const override;
  std::unique_ptr<ByteSink> open_part(const AttemptId& attempt, const std::string& name) override;
  bool commit_attempt(const AttemptId& attempt, const Counters& counters) override;
  void abort_attempt(const AttemptId&) override {}

 private:
  class Turn;

  struct Held {
    std::deque<std::string> writes;
    bool is_committed = false;
  };

  void write(size_t turn, std::string_view bytes);

  // Only the thread that has the current turn may call it.
  void write_held(std::unique_lock<std::mutex>& lock, Held& held);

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

}  // namespace pipes
