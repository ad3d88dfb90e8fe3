// Events in words, which are safe for a terminal; and as JSON lines and back, in which nothing is masked or
// lost, so that jq can edit a conversation.
#pragma once

#include <string>

#include "recording/conversation.h"

namespace pipes {

// In double quotes, with backslash escapes for quotes, backslashes, controls and what is not UTF-8.
std::string quote_bytes(std::string_view bytes);

// With each number as 0, so that messages are alike whatever their counts, line numbers and addresses.
std::string without_numbers(std::string_view words);

// What a bytes field stands for, if it is not text: a number's digits, or a split as URI:START+LENGTH.
std::optional<std::string> meaning_of(const Message& message, const Field& field, const TaskFacts& facts);

// `key=20 value="jumps over"`. Settings are only counted.
std::string describe_fields(const WireEvent& event, const Conversation& conversation);

// The type and the fields, cut to fit in a sentence.
std::string describe_briefly(const WireEvent& event, const Conversation& conversation);

// "attempt_1_m_0: Pipes map: ./wordcount", with secrets masked. It must be a dump.
std::string describe_attempt(const Recording& recording);

// One JSON line, with its end. `file` is left out if it is empty.
std::string to_json_line(const WireEvent& event, const Recording& recording, bool with_time,
                         std::string_view file);

// Writes the bytes that the lines of `source` stand for. Lines of stderr and of the end are skipped, and so
// are those of the other direction if `direction` is "down" or "up"; if it is empty, a second is an Error.
void encode_json_lines(File& source, const std::string& direction, ByteSink& sink);

}  // namespace pipes
