// Events as JSON lines, and back. Nothing is masked or lost, so jq can edit a conversation.
#pragma once

#include <optional>
#include <string>

#include "base/json.h"
#include "recording/conversation.h"

namespace pipes {

// One line, with its end. `file` is left out if it is empty.
std::string to_json_line(const WireEvent& event, const Recording& recording, bool with_time,
                         std::string_view file);

// Writes the bytes that the lines of `source` stand for. Lines of stderr and of the end are skipped, and so
// are those of the other direction if `direction` is "down" or "up"; if it is empty, a second is an Error.
void encode_json_lines(File& source, const std::string& direction, ByteSink& sink);

}  // namespace pipes
