// Events in words, safe for a terminal.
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

// "attempt_1_m_0: Pipes map: ./wordcount", with secrets masked. Empty unless it is a dump.
std::string describe_attempt(const Recording& recording);

}  // namespace pipes
