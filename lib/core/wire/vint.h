// Hadoop's integer encodings: the variable-length vint of WritableUtils, and fixed-width big-endian.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace pipes {

inline constexpr size_t kMaxVintBytes = 9;

// The length of the whole vint that starts with `first`.
constexpr size_t vint_size_from(char first) {
  const int code = static_cast<signed char>(first);
  if (code >= -112) return 1;
  return static_cast<size_t>(code < -120 ? -119 - code : -111 - code);
}

constexpr size_t vint_size_of(int64_t value) {
  if (value >= -112 && value <= 127) return 1;
  return 1 + (std::bit_width(static_cast<uint64_t>(value < 0 ? ~value : value)) + 7) / 8;
}

// Writes at most kMaxVintBytes and returns the position after them.
inline char* put_vint(char* out, int64_t value) {
  if (value >= -112 && value <= 127) [[likely]] {
    *out = static_cast<char>(value);
    return out + 1;
  }
  const auto magnitude = static_cast<uint64_t>(value < 0 ? ~value : value);
  const int size = static_cast<int>(vint_size_of(value)) - 1;
  *out++ = static_cast<char>((value < 0 ? -120 : -112) - size);
  for (int shift = 8 * (size - 1); shift >= 0; shift -= 8) *out++ = static_cast<char>(magnitude >> shift);
  return out;
}

// Reads the vint at `at` and moves past it. Returns false, moving nothing, if it does not end by `end`.
inline bool get_vint(const char*& at, const char* end, int64_t& value) {
  if (at == end) return false;
  const auto first = static_cast<signed char>(*at);
  if (first >= -112) [[likely]] {
    value = first;
    ++at;
    return true;
  }
  const size_t size = vint_size_from(*at);
  if (static_cast<size_t>(end - at) < size) return false;
  uint64_t magnitude = 0;
  for (size_t i = 1; i < size; ++i) magnitude = magnitude << 8 | static_cast<unsigned char>(at[i]);
  value = static_cast<int64_t>(first < -120 ? ~magnitude : magnitude);
  at += size;
  return true;
}

inline void append_vint(std::string& out, int64_t value) {
  char bytes[kMaxVintBytes];
  out.append(bytes, static_cast<size_t>(put_vint(bytes, value) - bytes));
}

// As Hadoop's Text is written: a vint length, then the bytes.
inline void append_with_length(std::string& out, std::string_view bytes) {
  append_vint(out, static_cast<int64_t>(bytes.size()));
  out += bytes;
}

template <typename Integer>
Integer get_big_endian(const char* at) {
  uint64_t bits = 0;
#pragma GCC unroll 8
  for (size_t i = 0; i < sizeof(Integer); ++i) bits = bits << 8 | static_cast<unsigned char>(at[i]);
  return static_cast<Integer>(bits);
}

// Returns the position after the integer.
template <typename Integer>
char* put_big_endian(char* out, Integer value) {
  const auto bits = static_cast<std::make_unsigned_t<Integer>>(value);
#pragma GCC unroll 8
  for (size_t i = 0; i < sizeof(Integer); ++i)
    out[i] = static_cast<char>(bits >> 8 * (sizeof(Integer) - 1 - i));
  return out + sizeof(Integer);
}

template <typename Integer>
void append_big_endian(std::string& out, Integer value) {
  char bytes[sizeof(Integer)];
  put_big_endian(bytes, value);
  out.append(bytes, sizeof bytes);
}

}  // namespace pipes
