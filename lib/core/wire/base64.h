// Standard Base64 with padding (RFC 4648).
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace pipes {

std::string to_base64(std::string_view bytes);

// Nothing if `text` is not Base64.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace pipes
