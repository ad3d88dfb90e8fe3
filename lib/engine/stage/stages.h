// The work of the stage tools. A task that writes a stream gets one attempt, since a stream cannot take
// records back.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "conf/configuration.h"
#include "job/request.h"
#include "segment/segments.h"

namespace pipes {

// Of a phase's tasks, those whose number leaves `index` when it is divided by `count`. Dealt out like this,
// the splits of one large file do not all fall to one machine.
struct Share {
  int index = 0;
  int count = 1;
};

// What pipes-child and pipes-reduce share.
struct TaskStageOptions {
  std::string job_folder;
  std::optional<int64_t> only_task;
  std::string output_folder;  // Empty for standard output.
  bool overwrite = false;
  std::string dump_path;
  std::vector<std::string> variables;  // NAME=VALUE
  bool shows_counters = false;

  // For run_commit_stage.
  std::optional<Share> share;
  Dumps kept_dumps = Dumps::kNone;
};

struct MapStageOptions : TaskStageOptions {
  std::vector<std::string>
      inputs;  // If empty, the splits come from the job folder or else from standard input.
  bool writes_text = false;
};

struct SortStageOptions {
  std::vector<std::string> paths;
  InputKind kind = InputKind::kEither;
  std::string output_path = "-";
  bool writes_text = false;
};

struct ReduceStageOptions : TaskStageOptions {
  std::vector<std::string> paths;  // If empty: what the job folder has, or else standard input.
  InputKind kind = InputKind::kEither;
};

// With no `paths`, prints the splits of the job in `job_folder`.
void run_split_stage(const Configuration& conf, const std::vector<std::string>& paths,
                     const std::string& job_folder);

// These fork, so call them before any thread is made.
void run_map_stage(Configuration conf, const MapStageOptions& options);
void run_reduce_stage(Configuration conf, const ReduceStageOptions& options);

// What those two do when they are given a share, as on a node of a cluster: runs its tasks that are not done
// yet, with retries, and commits each into the job folder. Any number of processes may do so at once, even
// for the same tasks. Events and the log go to a journal. Throws Error if a task fails for good.
void run_commit_stage(Configuration conf, Phase phase, const TaskStageOptions& options, bool has_other_io);

void run_sort_stage(Configuration conf, const SortStageOptions& options);

}  // namespace pipes
