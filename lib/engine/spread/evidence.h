// What two runs of a program on a sample can show, so that its test need not start it more often.
#pragma once

#include <optional>
#include <span>

#include "spread/sample.h"

namespace pipes {

using Records = std::span<const Record>;
using Units = std::span<const Unit>;

inline bool same_record(const Record& a, const Record& b) { return a.key == b.key && a.value == b.value; }

bool contains(Records whole, Records part);

// Whether a mapper that got each record twice wrote everything twice, and at one place just what it writes
// for one of those records alone.
bool is_doubled(Records of_doubles, Records of_one);

// Whether a reducer wrote one record for each unit, or for each record, both of the whole and of its tail,
// and the same for that tail in both runs.
bool is_one_for_one(Units whole, Records of_whole, Units tail, Records of_tail);

// One of `units`, from `first` on, that probably gave some of `output`: it holds a key that few others do.
std::optional<size_t> likely_source(Units units, size_t first, Records output);

}  // namespace pipes
