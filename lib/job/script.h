#pragma once

#include <string>

#include "job/request.h"

namespace pipes {

// A POSIX shell script that runs the job through the stage tools. Refuses what a real run would refuse, but
// for an output that exists, and changes nothing.
std::string script_for(const JobRequest& request, Keeper& keeper);

}  // namespace pipes
