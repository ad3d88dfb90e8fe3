// Steps that do to another step what a cluster may do to it.
#pragma once

#include <memory>

#include "check/variation.h"
#include "task/step.h"

namespace pipes {

using SharedStep = std::shared_ptr<const Step>;

std::unique_ptr<Step> borrowing(SharedStep step);

// Reorders the records whose keys the job's comparator ties. A secondary sort ties none that matter to it.
std::unique_ptr<Step> reordering(SharedStep step, Variation::Order order, uint64_t seed);

// Passes the reducer's input through the combiner, as Hadoop's merge of map outputs may. Each key's values
// are cut into two uneven parts, as two spills might cut them.
std::unique_ptr<Step> combining_first(SharedStep reducer, SharedStep combiner, Variation::Combining combining,
                                      uint64_t seed);

// A small input leaves some of many reducers with nothing, which real data would not. What such a reducer
// writes is dropped anyway, so this does not start it.
std::unique_ptr<Step> sparing_empty_input(SharedStep reducer);

// Fails a task's first attempt after all its work is done.
std::unique_ptr<Step> losing_first_attempt(SharedStep step);

}  // namespace pipes
