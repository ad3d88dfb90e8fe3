#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "job/job.h"
#include "map_output/map_outputs.h"
#include "shuffle/shuffle.h"

namespace pipes {

// For a shuffle that all the job's tasks use, when `taken_bytes` of the budget go to something else. It stops
// with the job.
ShuffleLimits shuffle_limits(const Job& job, uint64_t taken_bytes, bool combines);

// Makes the shuffles that sort a job's map output, and holds all its maps to one pair of types. Thread-safe.
class JobShuffles {
 public:
  explicit JobShuffles(const Job& job, uint64_t taken_bytes = 0) : job_(job), taken_bytes_(taken_bytes) {}

  // The one that all tasks share. Throws PermanentError if an earlier call gave another `schema`.
  Shuffle& shared(Schema schema);

  // The same, after the maps, of which there may have been none.
  Shuffle& shared();

  // For records that pass through files: a shuffle with one task's part of the memory. Throws as shared()
  // does.
  std::shared_ptr<Shuffle> for_one_task(Schema schema);

 private:
  const Job& job_;
  const uint64_t taken_bytes_;
  std::mutex mutex_;
  std::optional<Shuffle> shared_;
};

using TakeRuns = std::function<void(std::vector<Run>&)>;

// Sorts an attempt's records for `shuffle`, and combines them if the job has a combiner. Each function may be
// empty, and outlives the sorting.
std::unique_ptr<MapOutput> sort_map_output(const Job& job, Attempt& attempt, Shuffle& shuffle,
                                           TakeRuns on_finish, TakeRuns on_commit = {});

}  // namespace pipes
