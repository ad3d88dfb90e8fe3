// The steps that run a user's program.
#pragma once

#include <memory>

#include "ship/program.h"
#include "task/step.h"

namespace pipes {

// Runs a command once for each call, with records on its stdin and stdout.
std::unique_ptr<Step> make_streaming_step(Program program, Role role, const Configuration& conf);

// Runs a Pipes program once for each call, as its parent. A mapper with its own reader is sent no records,
// only the split in the attempt's settings.
std::unique_ptr<Step> make_pipes_step(Program program, Role role, const Configuration& conf);

}  // namespace pipes
