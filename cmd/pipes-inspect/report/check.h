// pipes-inspect check: a conversation held against the protocol.
#pragma once

#include <optional>
#include <string>

#include "recording/conversation.h"

namespace pipes {

struct Fault {
  std::string kind;  // A few words that are the same wherever it happens: "partition out of range".
  std::string text;  // Lines that give its place, what it is and its likely cause.
};

// The first fault, or nothing if there is none. A direction that was not
// recorded is not judged, and digests are judged only if `secret` is given.
std::optional<Fault> find_fault(Conversation& conversation, const std::optional<std::string>& secret);

}  // namespace pipes
