#pragma once

#include "segment/segments.h"
#include "stage/stages.h"

namespace pipes {

struct ReduceStageOptions : TaskStageOptions {
  std::vector<std::string> paths;  // If empty: what the job folder has, or else standard input.
  InputKind kind = InputKind::kEither;
};

// It forks, so call it before any thread is made.
void run_reduce_stage(Configuration conf, const ReduceStageOptions& options);

}  // namespace pipes
