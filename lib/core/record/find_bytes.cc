#include <bit>
#include <cstring>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "record/line_scanner.h"

namespace pipes {
namespace {

// Writes the offsets of the bits of `found`, four at a time so that the loop's length is easy to predict.
[[gnu::always_inline]] inline uint32_t* put_offsets(uint32_t* out, uint64_t found, size_t at, size_t size) {
  if (size - at < 64) found &= (uint64_t{1} << (size - at)) - 1;
  uint32_t* const end = out + std::popcount(found);
  do {
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      *out++ = static_cast<uint32_t>(at) + std::countr_zero(found);
      found &= found - 1;
    }
  } while (out < end);
  return end;
}

// A bit for each byte of `word` that is `byte`, in the byte's top bit.
uint64_t bytes_equal(uint64_t word, char byte) {
  constexpr uint64_t kLowBits = 0x7f7f7f7f7f7f7f7f;
  const uint64_t difference = word ^ (0x0101010101010101 * static_cast<unsigned char>(byte));
  return ~(((difference & kLowBits) + kLowBits) | difference | kLowBits);
}

size_t find_portably(std::string_view text, char extra, uint32_t* offsets) {
  static_assert(std::endian::native == std::endian::little);
  uint32_t* out = offsets;
  for (size_t at = 0; at < text.size(); at += 64) {
    uint64_t found = 0;
    for (size_t i = 0; i < 64; i += 8) {
      uint64_t word = 0;
      std::memcpy(&word, text.data() + at + i, sizeof word);
      const uint64_t top_bits = bytes_equal(word, '\n') | bytes_equal(word, '\r') | bytes_equal(word, extra);
      found |= ((top_bits >> 7) * 0x0102040810204080 >> 56) << i;
    }
    out = put_offsets(out, found, at, text.size());
  }
  return static_cast<size_t>(out - offsets);
}

#if defined(__x86_64__)
[[gnu::target("avx2,bmi,popcnt")]] size_t find_with_avx2(std::string_view text, char extra,
                                                         uint32_t* offsets) {
  const __m256i lf = _mm256_set1_epi8('\n');
  const __m256i cr = _mm256_set1_epi8('\r');
  const __m256i other = _mm256_set1_epi8(extra);
  uint32_t* out = offsets;
  for (size_t at = 0; at < text.size(); at += 64) {
    uint64_t found = 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < 64; i += 32) {
      const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(text.data() + at + i));
      const __m256i ends = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, lf), _mm256_cmpeq_epi8(bytes, cr));
      const __m256i any = _mm256_or_si256(ends, _mm256_cmpeq_epi8(bytes, other));
      found |= uint64_t{static_cast<uint32_t>(_mm256_movemask_epi8(any))} << i;
    }
    out = put_offsets(out, found, at, text.size());
  }
  return static_cast<size_t>(out - offsets);
}
#endif

}  // namespace

const std::vector<FindBytes>& find_bytes_versions() {
  static const std::vector<FindBytes> versions = [] {
    std::vector<FindBytes> usable = {find_portably};
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi")) usable.push_back(find_with_avx2);
#endif
    return usable;
  }();
  return versions;
}

}  // namespace pipes
