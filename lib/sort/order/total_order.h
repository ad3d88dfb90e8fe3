#pragma once

#include "order/partitioner.h"

namespace pipes {

// Hadoop's TotalOrderPartitioner. The split points are the keys of a SequenceFile, which may be named by its
// path or as a shipped file. Throws UsageError unless they are of `type`, rising, and one fewer than
// `reduces`.
std::unique_ptr<Partitioner> make_total_order_partitioner(const Configuration& conf, Type type,
                                                          uint32_t reduces);

// The file of split points. A task would find a shipped one in its own folder, under the shipped name.
std::string path_of_split_points(const Configuration& conf);

}  // namespace pipes
