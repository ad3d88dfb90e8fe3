#pragma once

#include <string>
#include <vector>

#include "segment/segments.h"

namespace pipes {

struct SortStageOptions {
  std::vector<std::string> paths;
  InputKind kind = InputKind::kEither;
  std::string output_path = "-";
  bool writes_text = false;
};

void run_sort_stage(Configuration conf, const SortStageOptions& options);

}  // namespace pipes
