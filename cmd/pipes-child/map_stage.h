#pragma once

#include "stage/stages.h"

namespace pipes {

struct MapStageOptions : TaskStageOptions {
  std::vector<std::string>
      inputs;  // If empty, the splits come from the job folder or else from standard input.
  bool writes_text = false;
};

// It forks, so call it before any thread is made.
void run_map_stage(Configuration conf, const MapStageOptions& options);

}  // namespace pipes
