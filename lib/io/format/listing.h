#pragma once

#include <string>
#include <vector>

#include "storage/storage.h"

namespace pipes {

// The visible files that `paths` stand for, in Hadoop's order. With `map_files`, a folder inside an input
// folder stands for its file "data". Throws PermanentError, which starts with Hadoop's words, if a path
// names nothing or such a folder is in the way.
std::vector<FileStatus> list_input(const std::vector<std::string>& paths, const Configuration& conf,
                                   bool map_files = false);

}  // namespace pipes
