#pragma once

#include "tool/tool.h"

namespace pipes {

// Declares every verb, and runs the one that the command line names.
int run_verb(Tool& tool, int argc, char** argv);

}  // namespace pipes
