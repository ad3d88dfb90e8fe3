#pragma once

#include <string>

#include "run/request.h"

namespace pipes {

// A POSIX shell script that runs `job`, which was made for `request`, through the stage tools.
std::string script_for(const JobRequest& request, const Job& job);

// As shell_quote, but for a shell that lacks $'...'.
std::string quote_for_sh(std::string_view word);

}  // namespace pipes
