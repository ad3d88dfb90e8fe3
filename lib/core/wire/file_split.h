// Hadoop's FileSplit as RUN_MAP carries it, and as a program's getInputSplit() returns it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace pipes {

struct FileSplit {
  std::string_view uri;  // "file:/abs/name"
  int64_t start = 0;
  int64_t length = 0;
};

std::string serialize_file_split(const FileSplit& split);

// Nothing unless `bytes` are exactly one file split. The URI is a view into them.
std::optional<FileSplit> parse_file_split(std::string_view bytes);

}  // namespace pipes
