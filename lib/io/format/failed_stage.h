#pragma once

#include <exception>
#include <string>
#include <string_view>

#include "base/text.h"
#include "record/stream.h"

namespace pipes {

// What `tool` tells the next stage of `error`, in a stream or a list of splits.
inline std::string describe_failed_stage(std::string_view tool, const std::exception& error) {
  if (dynamic_cast<const UpstreamFailure*>(&error) != nullptr) return error.what();
  return fmt::format("an earlier stage, {}, failed: {}", tool, split(error.what(), "\n")[0]);
}

}  // namespace pipes
