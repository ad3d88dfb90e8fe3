#pragma once

#include <functional>

#include "job/job.h"

namespace pipes {

// Tells the scheduler that a task is idle, or busy again.
using SetIdle = std::function<void(bool)>;

// Calls `work` for each index below `count`, starting them in order, as many at once as the job allows in
// `phase`.
//
// An idle task does not count among those, up to a cap: a program linked to Apache's library sleeps for up to
// five seconds before it ends. The first exception stops the job's other tasks, and is thrown when they have
// ended.
void run_in_parallel(Job& job, Phase phase, size_t count,
                     const std::function<void(size_t, const SetIdle&)>& work);

}  // namespace pipes
