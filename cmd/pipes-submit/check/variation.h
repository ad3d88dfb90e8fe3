// The ways in which one run of a job on a cluster may differ from the next.
#pragma once

#include <string>

#include "job/job.h"
#include "run/request.h"

namespace pipes {

// Each is varied without disturbing the others: pieces of a split and of a key's values stay in their order.
struct Variation {
  enum class Cuts { kNone, kOnce, kNearTheStart, kSeveral };
  enum class Order { kKept, kReversed, kRotated, kShuffled };
  enum class Combining {
    kUsual,
    kNever,  // A Pipes program's own combiner cannot be left out, so it gets one record at a time.
    kInParts,
    kPartly,
    kRepeatedly,
    kSmallSpills,
  };

  Cuts cuts = Cuts::kNone;
  Order order = Order::kKept;
  Combining combining = Combining::kUsual;
  uint32_t reduces = 0;  // 0 keeps the job's.
  bool runs_tasks_twice = false;
  bool runs_in_pieces = false;  // As --spread may run them, but on all of the input.
  uint64_t seed = 0;

  // A request for the local runner to repeat `job` so, silently. `job` must outlive it.
  JobRequest repeat(const JobResult& job, const std::string& output_folder) const;

  // The part of that which wraps the combiner, mapper and reducer.
  void vary_steps(Job& job) const;
};

// Whether the host runs a combiner for the job.
bool has_combiner(const Configuration& conf);

}  // namespace pipes
