// The content of Writables, for tests.
#pragma once

#include <bit>
#include <string>

#include "wire/vint.h"

namespace pipes::test {

template <typename Integer>
std::string content(Integer value) {
  std::string bytes;
  append_big_endian(bytes, value);
  return bytes;
}

inline std::string content(float value) { return content(std::bit_cast<uint32_t>(value)); }
inline std::string content(double value) { return content(std::bit_cast<uint64_t>(value)); }

inline std::string vint_content(int64_t value) {
  std::string bytes;
  append_vint(bytes, value);
  return bytes;
}

// A length and the bytes, as in rawbytes and in a typed string.
inline std::string sized(std::string_view bytes) {
  return content(static_cast<int32_t>(bytes.size())).append(bytes);
}

}  // namespace pipes::test
