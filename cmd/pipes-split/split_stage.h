#pragma once

#include <string>
#include <vector>

#include "conf/configuration.h"

namespace pipes {

// With no `paths`, prints the splits of the job in `job_folder`.
void run_split_stage(const Configuration& conf, const std::vector<std::string>& paths,
                     const std::string& job_folder);

}  // namespace pipes
