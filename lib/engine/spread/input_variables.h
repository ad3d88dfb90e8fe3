#pragma once

#include <optional>
#include <string>

#include "job/job.h"

namespace pipes {

// Seeks the names of the settings that tell a mapper of its file in its command, in the files that the
// command names or imports and in the shipped files. Says which names what, as in "map.py names
// map_input_file".
std::optional<std::string> find_input_variable(const Job& job);

}  // namespace pipes
