// A stable sort of byte strings that seldom touches them: entries cache seven bytes of their key, are
// radix-sorted on those, and load the next seven only where they tie.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "record/compare.h"

namespace pipes {

// A record in a sort buffer: this head, the key, the value.
struct Item {
  uint32_t key_size;
  uint32_t value_size;
  uint32_t partition;
  uint32_t copies;

  std::string_view key() const { return {reinterpret_cast<const char*>(this + 1), key_size}; }
  std::string_view value() const { return {reinterpret_cast<const char*>(this + 1) + key_size, value_size}; }
};

struct SortEntry {
  uint64_t cache;
  uint32_t offset;  // Of the Item in the arena.
  uint32_t repeats_key;
};

// The seven bytes of `key` from `depth`, then how many are left (at most 8), so that a prefix sorts first.
inline uint64_t cache_of(std::string_view key, size_t depth) {
  const size_t left = std::min<size_t>(key.size() - depth, 8);
  return (leading_bytes(key.data() + depth, left) & ~uint64_t{0xff}) | left;
}

// Sorts by partition and key, and sets `repeats_key` in each entry whose key is that of the one before.
// `scratch` is as long as `entries`. On entry `cache` is the partition.
void radix_sort_by_partition(const char* arena, std::span<SortEntry> entries, SortEntry* scratch);

// The same, by key alone. All keys agree before `depth`, and on entry `cache` is cache_of(key, depth).
void radix_sort(const char* arena, std::span<SortEntry> entries, SortEntry* scratch, size_t depth);

}  // namespace pipes
