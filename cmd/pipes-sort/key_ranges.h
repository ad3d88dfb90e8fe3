// Cuts all the records of a shuffle, in the order of their merge, into ranges of about equal weight.
//
// That order is by partition, key, run and number in the run. So a cut may fall among equal keys, and one
// huge key is shared out like any other records. Runs keep no index of keys, since that would cost every job
// memory: a sample of records gives the cuts, and a binary search of each run's blocks finds them there.
#pragma once

#include <cstdint>
#include <vector>

#include "crew.h"
#include "shuffle/shuffle.h"

namespace pipes {

// Where a range starts.
struct Cut {
  uint32_t partition = 0;
  std::vector<uint64_t> records;  // For each run, how many of that partition lie before it.
  uint64_t weight = 0;            // Of all that lies before it.
};

// The starts of `count` ranges, of which some may be empty. The shuffle must have records, its store a scale
// by which none weighs 0, and each run must really be in order.
std::vector<Cut> cut_into_ranges(const Shuffle& shuffle, size_t count, Crew& crew);

// Merges range `number` within `budget_bytes`, a partition after another. Any thread may call it.
void merge_range(const Shuffle& shuffle, const std::vector<Cut>& cuts, size_t number, size_t budget_bytes,
                 const std::function<void(const Batch&)>& write);

}  // namespace pipes
