// Streaming's dumptb and loadtb, which carry typed bytes between files and the standard streams.
#pragma once

#include "hadoop/hadoop_command.h"

namespace pipes {

// Returns the exit status: 0, or 255 if loadtb's path exists.
int run_typed_bytes_verb(const Submission& submission);

}  // namespace pipes
