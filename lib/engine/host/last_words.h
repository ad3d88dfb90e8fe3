// What a program's stderr says of how it ended.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "task/attempt.h"

namespace pipes {

// A sanitizer's summary, or the last error of UBSan, which prints none.
std::optional<std::string> sanitizer_report(std::string_view stderr_text);

// That, an uncaught exception and its message, or the last frame of a Python traceback. It is one line.
std::optional<std::string> reported_cause(std::string_view stderr_text);

// Turns the crash report of our client library, in the stderr of `failure`, into details that name the record
// and the source lines.
void read_crash_report(Failure& failure);

}  // namespace pipes
