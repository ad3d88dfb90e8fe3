#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace pipes {

// A failure, in words for the user. It says what the code that found it knows; callers add the rest.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// A failure that another attempt cannot mend, such as damaged input or a missing command.
class PermanentError : public Error {
 public:
  using Error::Error;
};

// Something is larger than a limit that the manual states.
class LimitError : public PermanentError {
 public:
  using PermanentError::PermanentError;
};

// A command line or a setting that makes no sense, found before any work is done.
class UsageError : public PermanentError {
 public:
  using PermanentError::PermanentError;
};

// These two end work that is no longer wanted. They are not failures, so no handler of errors catches them.
struct OutputClosed {};  // Whoever read the tool's data has gone, and it ends quietly.
struct Cancelled {};     // The job was stopped, or another of its tasks has failed it.

// "No such file or directory" for ENOENT.
inline std::string describe_errno(int code) { return std::generic_category().message(code); }

// The message followed by the reason in errno: `throw errno_error("cannot open {}", path)`.
template <typename... Args>
Error errno_error(fmt::format_string<Args...> format, Args&&... args) {
  const int code = errno;
  return Error("{}: {}", fmt::format(format, std::forward<Args>(args)...), describe_errno(code));
}

}  // namespace pipes
