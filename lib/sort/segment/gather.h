#pragma once

#include <memory>

#include "segment/segments.h"
#include "shuffle/shuffle.h"

namespace pipes {

// Even a job with no reducers has one partition.
uint32_t partitions_of(const Configuration& conf);

// For input that has no segment.
std::unique_ptr<Shuffle> make_empty_shuffle(const Configuration& conf);

// Gives `conf` the count of partitions, the partitioner and the order that `header` has, unless it names its
// own.
void adopt_settings(const SegmentHeader& header, Configuration& conf);

// Throws PermanentError unless the current segment's header says that it is sorted as `conf` wants. For text,
// which has no header, returns a source that throws at the first line out of order; else the segment's
// records.
std::unique_ptr<RecordSource> open_sorted(Segments& segments, const Configuration& conf);

// The records of the current segment, for a sorter. Reading throws PermanentError if they are in another
// count of partitions already.
std::unique_ptr<RecordSource> open_unsorted(Segments& segments, uint32_t partitions);

// Throws PermanentError if the current segment has another schema, or was placed by another partitioner than
// that of `conf`. Returns whether its header says that it is sorted as `conf` wants.
bool check_segment(const Segments& segments, const Configuration& conf, Schema schema);

// Puts the current segment and all after it in a new shuffle. Those that are not sorted yet are sorted, or
// with `must_be_sorted` refused.
std::unique_ptr<Shuffle> gather(Segments& segments, const Configuration& conf, ShuffleLimits limits,
                                bool must_be_sorted);

}  // namespace pipes
