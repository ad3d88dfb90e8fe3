// The Pipes handshake: the parent sends H(challenge) and the challenge; the child answers H(H(challenge)).
#pragma once

#include <string>
#include <string_view>

namespace pipes {

// Apache's child reads no more of the secret's file than this, so a parent's secret must not be longer.
inline constexpr size_t kMaxSecretBytes = 512;

// H: the padded Base64 of HMAC-SHA1, 28 characters.
std::string authentication_digest(std::string_view secret, std::string_view message);

// Compares in a time that does not tell where they differ.
bool same_digest(std::string_view a, std::string_view b);

}  // namespace pipes
