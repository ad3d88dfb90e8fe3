#pragma once

#include <string>

#include "run/submitted_job.h"

namespace pipes {

// Runs the maps as one Slurm job array and then the reduces as another. Each element runs a stage tool that
// commits its share of the tasks into the job folder, and this process follows that folder. What an element
// leaves undone is submitted again. A resumed job takes over the elements that are still in the queue.
//
// The request must be a distributed one. Throws only if the job is refused; see SubmittedJob.
JobResult run_on_slurm(const JobRequest& request, JobContext& context);

// The sbatch commands that run_on_slurm would give, as lines of shell.
std::string sbatch_calls_for(const SubmittedJob& submitted, size_t maps);

// Whether the job in that folder has been run on Slurm.
bool was_run_on_slurm(const std::string& job_folder);

}  // namespace pipes
