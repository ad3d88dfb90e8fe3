// pipes-inspect tap: a recorder between any Pipes parent and its child.
#pragma once

#include <string>
#include <vector>

#include "host/dump.h"

namespace pipes {

// Runs `command` as the child of the parent that this process's environment names, passing on its bytes,
// pings, stderr and the signals that ask it to stop. Returns how it ended.
//
// The dump goes to `path`, or to ATTEMPT.dump in it if it is a folder. If it cannot be written, that is a
// warning and the task goes on. Call it with no other thread running.
DumpEnd tap(const std::vector<std::string>& command, const std::string& path);

// Dies of the same signal, leaving no core file beside the child's; or else returns the exit code.
int end_likewise(const DumpEnd& end);

}  // namespace pipes
