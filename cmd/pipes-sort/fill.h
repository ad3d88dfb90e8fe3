#pragma once

#include "crew.h"
#include "segment/segments.h"
#include "shuffle/shuffle.h"

namespace pipes {

// Puts the current segment and all after it in `shuffle`, as gather() does, but a large file of text is read
// by the whole crew.
//
// A segment that is marked as sorted may hold what a combiner wrote out of order. Returns whether each run is
// known to be in order, which for such segments takes `checks_order`.
bool fill_shuffle(Shuffle& shuffle, Segments& segments, const Configuration& conf, Crew& crew,
                  bool checks_order);

}  // namespace pipes
