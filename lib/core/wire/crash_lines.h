// The lines that our client library prints as a program fails, and that the host reads.
#pragma once

#include <string_view>

namespace pipes {

inline constexpr std::string_view kExceptionPrefix = "Hadoop Pipes Exception: ";

// Then FILE+0xADDRESS, as addr2line takes them. The innermost frame comes first.
inline constexpr std::string_view kFramePrefix = "Hadoop Pipes: at ";

// Then the step, and its key and value.
inline constexpr std::string_view kRecordPrefix = "Hadoop Pipes: in ";

}  // namespace pipes
