// A job folder: what a job was, what happened, and what it would need to carry on. pipes-job(5) has the
// layout.
#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/json.h"
#include "format/split.h"
#include "task/attempt.h"

namespace pipes {

inline constexpr int kJobFolderVersion = 1;

// An attempt that finished its task.
struct FinishedAttempt {
  std::string folder;
  Counters counters;
};

// Only the owner can read anything in it. Thread-safe.
class JobFolder {
 public:
  // An existing folder.
  explicit JobFolder(const std::string& path) : path_(absolute_path(path)) {}

  // Makes `path` a new job's folder. It may exist only if it is empty. Throws UsageError.
  static std::string create(const std::string& path);

  // Holds the folder for this process. Throws UsageError if a running job has it.
  void lock();

  const std::string& path() const { return path_; }
  std::string splits_path() const { return path_ + "/splits.jsonl"; }
  std::string events_path() const { return path_ + "/events.jsonl"; }
  SplitList read_splits() const;

  // Adds a line to the event log: `event`, the time, and `fields`.
  void log_event(std::string_view event, const Json& fields);

  // Makes another file the event log of this process. Call it before the first event.
  void log_events_to(const std::string& path) { events_ = File::create(path, 0600); }

  // The folder for what is kept of an attempt, made if need be.
  std::string make_folder_for(const AttemptId& attempt) const;
  std::string folder_for(const AttemptId& attempt) const { return path_ + "/attempts/" + attempt.text(); }

  // The first attempt from `wanted` on that has no folder yet. Makes its folder.
  AttemptId claim_attempt(AttemptId wanted) const;

  // Within such a folder: a map's sorted output, and the files for the job's output.
  static std::string run_in(const std::string& attempt_folder) { return attempt_folder + "/run"; }
  static std::string output_in(const std::string& attempt_folder) { return attempt_folder + "/output"; }

  void discard_results(const AttemptId& attempt) const;

  // Makes every later commit() void, once any process has called uncommit_all(). A process that runs beside
  // the submitter calls it before it checks that its program is the job's.
  void pin_commits();

  // Records that the task is done, by this attempt. Returns false if another got there first. May throw
  // Cancelled if the commit is void.
  bool commit(const AttemptId& attempt, const Counters& counters) const;
  std::optional<FinishedAttempt> finished(Phase phase, int task) const;

  // Makes an NFS client forget that a task was not done when it last looked.
  void refresh() const;

  // Settles which maps the reduces go without, so that all of them read the same maps, whatever finishes or
  // is resumed later. Only the first call counts.
  void close_maps(const std::set<int>& given_up) const;
  std::set<int> given_up_maps() const;

  // The runs of all the other maps, in order. Throws UsageError if one has none.
  std::vector<std::string> runs_of_maps() const;

  bool has_finished_tasks() const;

  // Forgets, at one instant, that any task was done.
  void uncommit_all() const;

  // Throws Error if the output files of a finished task are not as it left them.
  void check_outputs() const;

  // Where a reduce that failed for good keeps its input.
  std::string saved_input(int partition) const {
    return fmt::format("{}/reduce-{:05}.input", path_, partition);
  }

 private:
  std::string done_link(Phase phase, int task) const;
  std::string closed_maps_path() const { return path_ + "/done/maps.json"; }

  const std::string path_;
  Fd lock_;
  Fd pinned_done_;
  std::mutex mutex_;
  std::optional<File> events_;
};

// Milliseconds since 1970.
int64_t now_ms();

}  // namespace pipes
