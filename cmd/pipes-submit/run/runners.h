// The ways to run a job, and to show how it would be run. A runner throws only if the job is refused.
#pragma once

#include "run/submitted_job.h"

namespace pipes {

// Runs a whole job in this process, with the shuffle in memory as far as it fits.
JobResult run_locally(const JobRequest& request, JobContext& context);

// A POSIX shell script that runs `job`, which was made for `request`, through the stage tools.
std::string script_for(const JobRequest& request, const Job& job);

// As shell_quote, but for a shell that lacks $'...'.
std::string quote_for_sh(std::string_view word);

// Runs the maps as one Slurm job array and then the reduces as another. Each element runs a stage tool that
// commits its share of the tasks into the job folder, and this process follows that folder. What an element
// leaves undone is submitted again. A resumed job takes over the elements that are still in the queue.
//
// The request must be a distributed one.
JobResult run_on_slurm(const JobRequest& request, JobContext& context);

// The sbatch commands that run_on_slurm would give, as lines of shell.
std::string sbatch_calls_for(const SubmittedJob& submitted, size_t maps);

// Whether the job in that folder has been run on Slurm.
bool was_run_on_slurm(const std::string& job_folder);

}  // namespace pipes
