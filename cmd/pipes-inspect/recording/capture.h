// A task in a pcap or pcapng file.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "recording/recording.h"

namespace pipes {

// Whether a file that starts with these four bytes is a capture.
bool is_capture(std::string_view start);

// Reassembles the first TCP connection over IPv4 that carries an AUTHENTICATION_REQ, from `port` if that is
// given. Pings carry nothing, so they are never taken for it. Bytes that the capture missed are an Error.
std::unique_ptr<Recording> open_capture(std::unique_ptr<ByteSource> source, const std::string& name,
                                        std::optional<int64_t> port);

}  // namespace pipes
