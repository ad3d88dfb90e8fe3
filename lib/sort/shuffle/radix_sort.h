// A stable sort of byte strings that seldom touches them: entries cache seven bytes of their key, are
// radix-sorted on those, and load the next seven only where they tie.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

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

// Sorts a stretch of ties only when its turn comes, so that its items are fetched from memory once, both to
// be sorted and to be used.
class RadixSort {
 public:
  // Stands for `depth` when each `cache` is a partition, to be sorted before the key.
  static constexpr size_t kByPartition = SIZE_MAX;

  // All keys agree before `depth`, and each `cache` is cache_of(key, depth). `scratch` is as long as
  // `entries`.
  RadixSort(const char* arena, std::span<SortEntry> entries, SortEntry* scratch, size_t depth);

  // The next entry in order, with `repeats_key` set if its key is that of the one before. Call it once for
  // each.
  const SortEntry& next() {
    if (next_ == stretch_.end) leave_stretches();
    while (next_ >= settled_ && next_ + 1 < stretch_.end && next_[1].cache == next_->cache) enter_ties();
    return *next_++;
  }

 private:
  // Entries that are in the order of their caches, which were loaded from `depth`.
  struct Stretch {
    SortEntry* end;
    size_t depth;
  };

  void enter_ties();
  void leave_stretches();
  std::string_view key_of(const SortEntry& entry, size_t depth) const;
  size_t end_of_shared_prefix(std::span<SortEntry> entries, size_t depth) const;

  const char* const arena_;
  SortEntry* const scratch_;
  SortEntry* next_;
  SortEntry* settled_;  // Entries before it are in their last places.
  Stretch stretch_;
  std::vector<Stretch> outer_;
};

}  // namespace pipes
