// The hashCode() of Java's strings and of Hadoop's byte arrays. They decide partitions, so every bit counts.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/utf8.h"

namespace pipes {

// For each signed byte, hash = 31 * hash + byte.
inline uint32_t hash_bytes(std::string_view bytes, uint32_t hash) {
  for (const char byte : bytes) hash = 31 * hash + static_cast<uint32_t>(static_cast<signed char>(byte));
  return hash;
}

// The hash of the String that Java decodes from `utf8`.
inline uint32_t hash_string(std::string_view utf8) {
  if (is_ascii(utf8)) return hash_bytes(utf8, 0);
  uint32_t hash = 0;
  for (const char16_t unit : to_utf16(utf8)) hash = 31 * hash + unit;
  return hash;
}

}  // namespace pipes
