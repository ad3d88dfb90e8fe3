#pragma once

#include "submit.h"
#include "tool/tool.h"

namespace pipes {

// Declares the options that pipes-submit has beside Hadoop's flags.
void add_submit_options(Tool& tool, std::string& runner, std::string& stand_in_root, SubmitOptions& options);

}  // namespace pipes
