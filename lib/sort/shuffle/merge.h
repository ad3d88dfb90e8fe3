#pragma once

#include <memory>
#include <vector>

#include "record/record.h"

namespace pipes {

// Merges `runs`, each sorted by its keys' bytes.
//
// Equal keys leave in the order of `runs`. Callers list runs by split and then by spill, which is why a job's
// output does not depend on which map finished first. A record that is out of order in its run (a combiner
// may leave such) follows the record before it, as in Hadoop's Merger.
std::unique_ptr<RecordSource> merge_runs(std::vector<std::unique_ptr<RecordSource>> runs, Schema schema);

}  // namespace pipes
