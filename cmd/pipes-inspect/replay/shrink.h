#pragma once

#include <functional>

#include "replay/script.h"

namespace pipes {

uint64_t size_of(const Selection& selection);

struct Shrunk {
  Selection selection;
  bool is_minimal;  // No one record can go. False if the trials ran out first.
};

// Given that `fails` holds for all of `count` records, seeks few for which it still holds.
//
// It tries the rest without each half, then without each quarter, and so on. So k records that fail together
// take about 2k trials for each halving, and the trials together hold a few times `count` records.
Shrunk shrink(uint64_t count, const std::function<bool(const Selection&)>& fails, int64_t max_trials);

}  // namespace pipes
