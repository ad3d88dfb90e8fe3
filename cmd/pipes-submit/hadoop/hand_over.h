// pipes-submit --runner hadoop: Hadoop's flags go to Hadoop as they were given, unchecked, since they may
// name classes and file systems that only it has. Each option of ours is dropped with a warning, or refused.
#pragma once

#include "hadoop/hadoop_flags.h"

namespace pipes {

// Returns Hadoop's exit status. It forks, so call it before any thread is made.
int hand_over_to_hadoop(const HadoopLine& line, const Invocation& call, bool is_dry_run);

}  // namespace pipes
