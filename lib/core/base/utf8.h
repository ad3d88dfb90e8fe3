// UTF-8 as Java decodes it, for the few places where Hadoop turns bytes into a String.
#pragma once

#include <string>
#include <string_view>

namespace pipes {

struct Utf8Character {
  char32_t code;  // U+FFFD if not valid.
  size_t size;    // At least 1. If not valid: the bytes that Java replaces by one U+FFFD.
  bool valid;
};

// The first character of `bytes`, which must not be empty.
Utf8Character decode_utf8(std::string_view bytes);

inline bool is_ascii(std::string_view bytes) {
  int bits = 0;
  for (const char byte : bytes) bits |= byte;
  return (bits & 0x80) == 0;
}

bool is_utf8(std::string_view bytes);

// Decoded and encoded again, so that each malformed sequence is U+FFFD.
std::string repair_utf8(std::string_view bytes);

// The same without a copy where none is needed: `bytes`, or else `storage` holding them repaired.
inline std::string_view as_utf8(std::string_view bytes, std::string& storage) {
  if (is_ascii(bytes) || is_utf8(bytes)) return bytes;
  return storage = repair_utf8(bytes);
}

// The UTF-16 units of the Java String.
std::u16string to_utf16(std::string_view bytes);

}  // namespace pipes
