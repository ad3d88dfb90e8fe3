#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "base/bytes.h"
#include "task/attempt.h"

namespace pipes {

class JobOutput;

// Decides which attempt's files count, and makes them the job's output. Nothing here needs a rename.
// Destroying a committer before commit_job() aborts the job. Any thread may make the calls about tasks and
// attempts.
class OutputCommitter {
 public:
  virtual ~OutputCommitter() = default;

  // If an earlier run or another process has finished `task`: counts its files, and returns its counters.
  virtual std::optional<Counters> recover_task(TaskId) { return std::nullopt; }

  // The first attempt from `wanted` on that nobody has made.
  virtual AttemptId begin_attempt(AttemptId wanted) { return wanted; }

  // The local folder in which the attempt's program may leave files for the output. It need not exist.
  virtual std::string work_folder(const AttemptId& attempt) const = 0;

  // By default a file in the work folder, which exists by then.
  virtual std::unique_ptr<ByteSink> open_part(const AttemptId& attempt, const std::string& name);

  // Returns false if another attempt at the task was committed first.
  virtual bool commit_attempt(const AttemptId& attempt, const Counters& counters) = 0;
  virtual void abort_attempt(const AttemptId& attempt) = 0;

  // Whether what an attempt wrote can be taken back.
  virtual bool can_abort_attempts() const { return true; }

  // Once no task runs. The first does all that can be done unseen, and the second makes the output appear.
  virtual void prepare_job() {}
  virtual void commit_job() {}
};

// Writes the parts of `tasks` to `sink` in that order, so that the bytes do not depend on which task is
// quicker. What was written cannot be taken back, so a task gets one attempt. Both references must outlive
// the result.
std::unique_ptr<OutputCommitter> make_stream_committer(const JobContext& context, ByteSink& sink,
                                                       const std::vector<int>& tasks, size_t budget_bytes);

// Attempts write beside the job's output, and their files are moved into it.
class StagingCommitter : public OutputCommitter {
 public:
  // `output` must outlive it.
  explicit StagingCommitter(JobOutput& output) : output_(output) {}

  std::string work_folder(const AttemptId& attempt) const override;
  bool commit_attempt(const AttemptId& attempt, const Counters& counters) override;
  void abort_attempt(const AttemptId& attempt) override;
  void prepare_job() override;
  void commit_job() override;

 protected:
  void count_files(TaskId task, std::string folder);

 private:
  JobOutput& output_;
  std::mutex mutex_;
  std::map<TaskId, std::string> folders_;
};

}  // namespace pipes
