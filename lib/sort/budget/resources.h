#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "conf/configuration.h"

namespace pipes {

// What a tool may use of the machine. None of it can change a result.
//
// A tool's peak is at most 1.25 times `memory_bytes`, plus 8 MiB, plus three times its largest record.
// Shuffles share out the budget itself. Half of the quarter beyond it is for large records, and half for idle
// tasks.
struct Resources {
  // From pipes.jobs, pipes.memory and pipes.tmp.dir. Throws UsageError.
  explicit Resources(const Configuration& conf);

  // Keeps what malloc holds back in proportion to the budget. Call it before starting threads.
  void fit_allocator() const;

  // What the buffers that hold large records may take, before all tasks but the oldest wait.
  uint64_t large_record_bytes() const { return memory_bytes / 8; }

  bool are_jobs_chosen;  // By the user.
  bool syncs;
  int jobs;              // As many as were asked for, or as there is room for.
  int most_jobs;         // As many as there is room for.
  int idle_tasks;        // Beside `jobs`.
  std::string shortage;  // What there is too little of, if `jobs` is less than was asked for.
  uint64_t memory_bytes;
  std::string temporary_folder;
};

bool is_resource_key(std::string_view key);

}  // namespace pipes
