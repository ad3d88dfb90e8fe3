#pragma once

#include "task/attempt.h"
#include "task/step.h"

namespace pipes {

// As Step::run, for an attempt that is only one of a task's processes. Those would write side files over each
// other's, so it has a folder of its own for them, and fails if it leaves any.
void run_piece(const Step& step, Attempt& piece, RecordSource& input, RecordSink& output);

}  // namespace pipes
