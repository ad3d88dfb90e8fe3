// How a job folder notices damage to what --resume reads.
#pragma once

#include <string>

#include "base/json.h"

namespace pipes {

// The checksum of a file, or of all that a folder holds.
std::string fingerprint_of(const std::string& path);

// Whether a new file reaches the disk before it gets its name. One that replaces another always does.
enum class Durability { kCached, kSynced };

// Replaces the file by `object`, with the format's version and a checksum of it all.
void write_checked_json(const std::string& path, const Json& object, Durability durability);

// Throws Error if the file is damaged, or of another version. A file of the first release has no "checksum".
Json read_checked_json(const std::string& path);

}  // namespace pipes
