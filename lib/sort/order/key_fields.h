// The sort(1)-like options of KeyFieldBasedComparator and KeyFieldBasedPartitioner, and the bytes they pick.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

#include "conf/configuration.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace pipes {

// One -k. Fields and bytes count from 1.
struct KeyRange {
  uint32_t first_field = 1;
  uint32_t first_byte = 1;
  uint32_t last_field = 0;  // 0 is the end of the key.
  uint32_t last_byte = 0;   // 0 is the end of the field.
  bool is_numeric = false;
  bool is_reversed = false;
};

// The ranges in the options under `key`; one at least. Throws UsageError for a bad -k. Any other word is
// ignored, as Hadoop's KeyFieldHelper ignores it, but with a warning.
std::vector<KeyRange> parse_key_ranges(const Configuration& conf, const TextKey& key);

// A bit for each of the 16 bytes at `at` that lies between `low` and `high`, the first in bit 0.
inline uint32_t bytes_between(const char* at, uint8_t low, uint8_t high) {
  uint8_t bytes __attribute__((vector_size(16)));
  std::memcpy(&bytes, at, sizeof bytes);
  const auto inside = bytes - low <= static_cast<uint8_t>(high - low);
#ifdef __SSE2__
  return static_cast<uint32_t>(_mm_movemask_epi8(reinterpret_cast<__m128i>(inside)));
#else
  uint32_t bits = 0;
  for (int i = 0; i < 16; ++i) bits |= (inside[i] & 1U) << i;
  return bits;
#endif
}

// The offset of the first byte of padded `text` between `low` and `high`, or else its size.
inline size_t find_between(std::string_view text, uint8_t low, uint8_t high) {
  size_t at = 0;
  uint32_t bits = 0;
  while ((bits = bytes_between(text.data() + at, low, high)) == 0 && at + 16 < text.size()) at += 16;
  return std::min(at + static_cast<size_t>(std::countr_zero(bits | 1U << 16)), text.size());
}

// Finds ranges in one padded key. Ranges that are asked for from left to right cost one pass together.
class KeyFields {
 public:
  // `separator` must not be empty.
  KeyFields(std::string_view key, std::string_view separator) : key_(key), separator_(separator) {
    enter(1, 0);
  }

  // Nothing if the key lacks the range's first byte.
  [[gnu::always_inline]] std::optional<std::string_view> find(const KeyRange& range) {
    if (!seek(range.first_field)) return std::nullopt;
    const size_t start = start_ + range.first_byte - 1;
    if (start >= key_.size()) return std::nullopt;
    size_t end = key_.size();
    if (range.last_field != 0 && seek(range.last_field)) {
      end = std::max(start, range.last_byte == 0 ? end_ : std::min(end, start_ + range.last_byte));
    }
    return std::string_view(key_.data() + start, end - start);
  }

 private:
  [[gnu::always_inline]] void enter(uint32_t field, size_t start) {
    field_ = field;
    start_ = start;
    if (separator_.size() == 1) [[likely]] {
      const auto byte = static_cast<uint8_t>(separator_[0]);
      end_ = start + find_between({key_.data() + start, key_.size() - start}, byte, byte);
    } else {
      end_ = std::min(key_.find(separator_, start), key_.size());
    }
  }

  [[gnu::always_inline]] bool seek(uint32_t field) {
    if (field < field_) [[unlikely]]
      enter(1, 0);
    while (field_ < field && end_ < key_.size()) enter(field_ + 1, end_ + separator_.size());
    return field_ == field;
  }

  std::string_view key_;
  std::string_view separator_;
  uint32_t field_ = 0;  // It lies from start_ to end_.
  size_t start_ = 0;
  size_t end_ = 0;
};

}  // namespace pipes
