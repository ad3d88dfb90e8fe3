#pragma once

#include "run/request.h"

namespace pipes {

// Runs a whole job in this process, with the shuffle in memory as far as it fits. Throws only if the job is
// refused; see SubmittedJob.
JobResult run_locally(const JobRequest& request, JobContext& context);

}  // namespace pipes
