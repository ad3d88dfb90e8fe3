// pipes-submit --runner hadoop: hands a job to the Hadoop that is installed here, by way of its `mapred` and
// `hadoop` commands. Hadoop's flags go as they were given, unchecked, since they may name classes and file
// systems that only it has. Each option of ours is dropped with a warning, or refused.
#pragma once

#include "hadoop/hadoop_flags.h"

namespace pipes {

// Relays the log (with --quiet, only if the job fails), and returns the exit status of `mapred`. SIGINT,
// SIGTERM or SIGHUP kills the job on the cluster. A dry run prints the commands as a shell script.
// Throws UsageError if there is no Hadoop, and Error if the program cannot be uploaded. It forks, so call it
// before any thread is made.
int hand_over_to_hadoop(const HadoopLine& line, const Invocation& call, bool is_dry_run);

}  // namespace pipes
