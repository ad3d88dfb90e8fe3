#pragma once

#include <string_view>

#include "job/job_spec.h"

namespace pipes {

// Whether the setting can change what a map of this job makes of a given split. Programs see every setting,
// so one matters unless it is known to be for something else.
bool matters_to_maps(std::string_view key, const JobSpec& spec);

}  // namespace pipes
