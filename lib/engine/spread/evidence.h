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
bool starts_with(Records whole, Records part);

// `of_doubles` is what a mapper wrote for `count` records, each of which it got twice. `of_three` is what it
// wrote for a late one of them and then twice an early one. Returns whether it wrote everything twice, and
// the same for those two in both runs, wherever they came.
bool is_doubled(Records of_doubles, size_t count, Records of_three);

// Whether a reducer wrote one record for each unit, or for each record, both of the whole and of its tail,
// and the same for that tail in both runs.
bool is_one_for_one(Units whole, Records of_whole, Units tail, Records of_tail);

// One of `units`, from `first` up to `end`, that probably gave some of `output`: it holds a key that few
// others do.
std::optional<Unit> likely_source(Units units, size_t first, size_t end, Records output);

}  // namespace pipes
