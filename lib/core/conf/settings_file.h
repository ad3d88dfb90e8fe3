// settings.json in a job folder: {"version": 1, "settings": [[KEY, VALUE], ...]}, with bytes as in
// base/json.h.
#pragma once

#include <string>

#include "conf/configuration.h"

namespace pipes {

// Only the owner may read the file, since settings can hold passwords.
void save_job_settings(const Configuration& settings, const std::string& folder);

// Throws UsageError if `folder` is no job folder, and Error if the file is damaged or of a later version.
Configuration load_job_settings(const std::string& folder);

}  // namespace pipes
