#pragma once

#include <string>

#include "job/request.h"

namespace pipes {

// A POSIX shell script that runs the job through the stage tools. Refuses what a real run would refuse, but
// for an output that exists, and changes nothing.
std::string script_for(const JobRequest& request, Keeper& keeper);

// As shell_quote, but for a shell that lacks $'...'.
std::string quote_for_sh(std::string_view word);

}  // namespace pipes
