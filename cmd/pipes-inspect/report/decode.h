// pipes-inspect decode: a line for each message.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace pipes {

struct DecodeOptions {
  // An event is shown if it passes each filter that is not empty.
  std::vector<std::string> types;  // Each may be several names, with commas, in any case.
  std::string direction;
  std::string pattern;  // An extended regular expression, sought in each field.

  bool json = false;
  bool times = false;  // In JSON. Without them it is in channel order.
  bool settings = false;
  bool secrets = false;
  bool colour = false;
  bool follow = false;
  std::optional<int64_t> port;
};

// The names that DecodeOptions::types takes.
std::vector<std::string_view> event_type_names();

// Writes all that is whole in a recording before it throws for what is not.
void decode(const std::vector<std::string>& paths, const DecodeOptions& options, ByteSink& sink);

}  // namespace pipes
