// Hands a job to the Hadoop that is installed here, by way of its `mapred` and `hadoop` commands.
#pragma once

#include <string>
#include <vector>

#include "os/process.h"

namespace pipes {

struct HadoopJob {
  bool is_pipes = false;
  std::vector<std::string> cluster_options;  // Generic options that every command needs: -conf, -fs, -D.
  std::vector<std::string> job_options;      // The other generic options, and then the job's own.

  // PATH[#NAME] of a Pipes job. If it is a file on this machine it is uploaded, and removed after the job.
  // Hadoop ships side files and jars itself.
  std::string program;

  // Shows Hadoop's log only if the job fails.
  bool is_quiet = false;
};

// Relays the log, and returns the exit status of `mapred`. SIGINT, SIGTERM or SIGHUP kills the job on the
// cluster. Throws UsageError if there is no Hadoop, and Error if the program cannot be uploaded.
int run_on_hadoop(const HadoopJob& job, Keeper& keeper);

// The same commands, as a shell script.
std::string hadoop_script_for(const HadoopJob& job);

}  // namespace pipes
