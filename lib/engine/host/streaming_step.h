#pragma once

#include <memory>

#include "ship/program.h"
#include "task/step.h"

namespace pipes {

// Runs a command once for each call, with records on its stdin and stdout.
std::unique_ptr<Step> make_streaming_step(Program program, Role role, const Configuration& conf);

}  // namespace pipes
