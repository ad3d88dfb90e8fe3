#pragma once

#include "tool/tool.h"

namespace pipes {

// Declares the verbs of pipes-inspect as subcommands of `tool`, and runs it.
int run_verb(Tool& tool, int argc, const char* const* argv);

}  // namespace pipes
