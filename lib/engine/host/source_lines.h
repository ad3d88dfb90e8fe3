#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace pipes {

// As "Words::map(HadoopPipes::MapContext&) (/src/words.cc:12)", for an address as the ELF file at `path`
// counts them. Nothing if libdw is not installed, the file does not say, or the code is a system header's.
std::optional<std::string> source_line_of(const std::string& path, uint64_t address);

}  // namespace pipes
