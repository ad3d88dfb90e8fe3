#pragma once

#include "ship/program.h"
#include "task/attempt.h"

namespace pipes {

// Adds to `failure` the ordinary mistakes that would explain it, from the program's file, its command, how it
// ended and its stderr. `failure.exit` is absent if it never started.
void diagnose(const Program& program, const JobContext& context, Failure& failure);

}  // namespace pipes
