#pragma once

#include <string>
#include <vector>

#include "conf/configuration.h"

namespace pipes {

using Words = std::vector<std::string>;

// What every action is given.
struct Invocation {
  // Weakest first: the settings of --job, or else the site files; --conf; -D; Tool::add_setting options.
  Configuration settings;
  std::string job_folder;  // Empty without --job.
  bool quiet = false;
};

}  // namespace pipes
