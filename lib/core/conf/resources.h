#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "conf/configuration.h"

namespace pipes {

// What a tool may use of the machine. None of it can change a result.
struct Resources {
  // From pipes.jobs, pipes.memory and pipes.tmp.dir. Throws UsageError.
  explicit Resources(const Configuration& conf);

  bool are_jobs_chosen;  // By the user.
  bool syncs;
  int jobs;
  uint64_t memory_bytes;
  std::string temporary_folder;
};

bool is_resource_key(std::string_view key);

}  // namespace pipes
