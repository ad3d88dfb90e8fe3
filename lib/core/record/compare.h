// Comparisons of padded bytes (see base/buffer.h), a word at a time.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace pipes {

inline uint64_t load_word(const char* at) {
  uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

// A mask for the bytes of word `index` (0 or 1) that lie within the first `size` (at most 16).
inline uint64_t word_mask(size_t size, size_t index) {
  static constexpr auto kOnesThenZeros = [] {
    std::array<char, 32> bytes{};
    std::fill_n(bytes.begin(), 16, '\xff');
    return bytes;
  }();
  return load_word(kOnesThenZeros.data() + 16 - size + 8 * index);
}

// The first `count` bytes (at most 8) in the top of a word, so that words order as the bytes do.
inline uint64_t leading_bytes(const char* at, size_t count) {
  return __builtin_bswap64(load_word(at) & word_mask(count, 0));
}

inline bool same_bytes(const char* a, const char* b, size_t size) {
  if (size > 16) return load_word(a + size - 8) == load_word(b + size - 8) && std::memcmp(a, b, size) == 0;
  return (((load_word(a) ^ load_word(b)) & word_mask(size, 0)) |
          ((load_word(a + 8) ^ load_word(b + 8)) & word_mask(size, 1))) == 0;
}

inline bool same_view(std::string_view a, std::string_view b) {
  return a.data() == b.data() && a.size() == b.size();
}

inline bool same_bytes(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a.data() == b.data() || same_bytes(a.data(), b.data(), a.size()));
}

// The length of the common prefix of `a` and `b`, which is known to be at least `from`.
inline size_t common_prefix(std::string_view a, std::string_view b, size_t from = 0) {
  const size_t limit = std::min(a.size(), b.size());
  for (size_t at = from; at < limit; at += 8) {
    const uint64_t difference = load_word(a.data() + at) ^ load_word(b.data() + at);
    if (difference != 0) return std::min(limit, at + std::countr_zero(difference) / 8);
  }
  return limit;
}

}  // namespace pipes
