#pragma once

#include <memory>

#include "format/input_format.h"

namespace pipes {

// `whole`, limited to the first records of each file if `conf` has pipes.sample.records. Splits that lie past
// those records are not planned. Throws UsageError.
std::unique_ptr<InputFormat> sampled(std::unique_ptr<InputFormat> whole, const Configuration& conf);

}  // namespace pipes
