#pragma once

#include "spread/spread_program.h"

namespace pipes {

// Runs `program` as Step::run does, but as several processes while cores are spare and it has passed its
// test.
//
// The first process starts at once, on this thread, as in a plain run. When a core is spare, another thread
// reads the input ahead, and gives the far part of what the busiest process has yet to get to a new one. So
// each has one stretch of the input, and their outputs, joined in order, are those of one process.
void deal(SpreadProgram& program, Attempt& attempt, RecordSource& input, RecordSink& output);

}  // namespace pipes
