// Holds a resumed job to the one that was submitted.
#pragma once

#include "run/request.h"

namespace pipes {

// Fills `request` in from its job folder, and moves this process to the folder where that job was submitted.
// Throws UsageError if it has inputs, an output or settings that differ from the job's. With no inputs and no
// output it may leave settings out.
void complete_for_resume(JobRequest& request);

// The programs and shipped files that have changed since the folder's job started. Throws UsageError if
// anything else has, or if `if_changed` refuses those.
std::vector<std::string> changed_programs(const Job& job, const SplitList& splits, const JobFolder& folder,
                                          IfChanged if_changed);

}  // namespace pipes
