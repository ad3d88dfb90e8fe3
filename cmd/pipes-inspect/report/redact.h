// pipes-inspect redact: a dump that is fit to share.
#pragma once

#include <string>

#include "recording/conversation.h"

namespace pipes {

// Writes `conversation` as a dump at `path`, with digests and secret-looking settings masked, and the same
// secrets masked in the command, stderr, statuses and the failure.
//
// With `records`, each byte of a key or a value becomes "x", and so do stderr, statuses and the failure,
// which may quote them. Reduce keys become serial numbers, so that they stay distinct and in order.
//
// Bytes that are not a whole message are left out, as nobody knows what they hold. A fault in the
// conversation is thrown after what is whole has been written.
void redact(Conversation& conversation, const std::string& path, bool records);

}  // namespace pipes
