// The work of the stage tools. Each task gets one attempt, since a stream cannot take records back.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "conf/configuration.h"
#include "job/segments.h"

namespace pipes {

// What pipes-child and pipes-reduce share.
struct TaskStageOptions {
  std::string job_folder;
  std::optional<int64_t> only_task;
  std::string output_folder;  // Empty for standard output.
  bool overwrite = false;
  std::string dump_path;
  std::vector<std::string> variables;  // NAME=VALUE
  bool shows_counters = false;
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
void run_sort_stage(Configuration conf, const SortStageOptions& options);

}  // namespace pipes
