// What Hadoop's flags mean, as settings.
#pragma once

#include "conf/configuration.h"
#include "hadoop/hadoop_flags.h"

namespace pipes {

// Writes the flags of a job over `settings`, which already hold -conf and -D. Checks that shipped files
// exist. Throws UsageError.
void apply_hadoop_flags(const HadoopLine& line, Configuration& settings);

}  // namespace pipes
