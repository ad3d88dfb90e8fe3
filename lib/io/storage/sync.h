// Each of these returns once something would survive a power cut, and throws Error if the disk fails.
#pragma once

#include <string>

namespace pipes {

// What was written to a descriptor. A pipe or a terminal has nothing to keep.
void sync_descriptor(int fd, const std::string& name);

// A file's bytes, or the names in a folder. A link, and what cannot be opened for reading, is passed over.
void sync_entry(const std::string& path);

// A file, or a folder and all that is in it.
void sync_tree(const std::string& path);

// The name of `path`, and those of the folders above it, any of which may be new.
void sync_name(const std::string& path);

}  // namespace pipes
