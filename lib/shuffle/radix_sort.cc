#include "shuffle/radix_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace pipes {
namespace {

using Entries = std::span<SortEntry>;

constexpr size_t kInsertionEntries = 20;
constexpr int kMaxDigitBits = 12;
constexpr size_t kCacheBytes = 7;

// The highest bits in which some caches differ, packed together. Text varies in few bits of each byte, so
// this makes one pass over three decimal digits where whole bytes would make three.
class Digit {
 public:
  Digit(uint64_t varying, int bits) {
    std::array<int, 3> widths{};
    for (size_t i = 0; i < fields_.size() && varying != 0 && bits_ < bits; ++i) {
      const int top = std::bit_width(varying);
      const int bottom = std::max((top - 1) & ~7, top - (bits - bits_));
      widths[i] = top - bottom;
      fields_[i].mask = ((uint64_t{1} << widths[i]) - 1) << bottom;
      fields_[i].rotation = bottom;
      bits_ += widths[i];
      varying &= (uint64_t{1} << bottom) - 1;
    }
    fields_[0].rotation -= widths[1] + widths[2];
    fields_[1].rotation -= widths[2];
  }

  size_t count() const { return size_t{1} << bits_; }

  size_t of(const SortEntry& entry) const {
    const auto field = [&](size_t i) {
      return std::rotr(entry.cache & fields_[i].mask, fields_[i].rotation & 63);
    };
    return field(0) | field(1) | field(2);
  }

 private:
  struct Field {
    uint64_t mask = 0;
    int rotation = 0;
  };

  std::array<Field, 3> fields_;
  int bits_ = 0;
};

// Orders entries by cache, but for stretches of at most kInsertionEntries.
void distribute(Entries entries, SortEntry* scratch) {
  uint64_t varying = 0;
  for (const SortEntry& entry : entries) varying |= entry.cache ^ entries[0].cache;
  if (varying == 0) return;

  const Digit digit(varying, std::min<int>(kMaxDigitBits, std::bit_width(entries.size())));
  std::array<uint32_t, size_t{1} << kMaxDigitBits> all_ends;
  const std::span<uint32_t> ends(all_ends.data(), digit.count());
  std::fill(ends.begin(), ends.end(), 0);
  for (const SortEntry& entry : entries) ++ends[digit.of(entry)];
  uint32_t total = 0;
  uint32_t largest = 0;
  for (uint32_t& end : ends) {
    largest = std::max(largest, end);
    total += std::exchange(end, total);
  }
  for (const SortEntry& entry : entries) scratch[ends[digit.of(entry)]++] = entry;
  std::copy_n(scratch, entries.size(), entries.begin());

  if (largest <= kInsertionEntries) return;
  uint32_t start = 0;
  for (const uint32_t end : ends) {
    if (end - start > kInsertionEntries) distribute(entries.subspan(start, end - start), scratch);
    start = end;
  }
}

void sort_by_cache(Entries entries, SortEntry* scratch) {
  const auto before = [](const SortEntry& a, const SortEntry& b) { return a.cache < b.cache; };
  if (entries.size() > kInsertionEntries) {
    if (std::is_sorted(entries.begin(), entries.end(), before)) return;
    distribute(entries, scratch);
  }
  for (size_t i = 1; i < entries.size(); ++i) {
    if (!before(entries[i], entries[i - 1])) continue;
    const SortEntry entry = entries[i];
    size_t to = i;
    do {
      entries[to] = entries[to - 1];
    } while (--to > 0 && before(entry, entries[to - 1]));
    entries[to] = entry;
  }
}

// Calls `visit` for each stretch of at least `least` entries with one cache.
template <typename Visit>
void for_each_tie(Entries entries, size_t least, Visit visit) {
  for (size_t start = 0, end = 1; start < entries.size(); start = end++) {
    while (end < entries.size() && entries[end].cache == entries[start].cache) ++end;
    if (end - start >= least) visit(entries.subspan(start, end - start));
  }
}

class KeySorter {
 public:
  KeySorter(const char* arena, Entries all, SortEntry* scratch)
      : arena_(arena), last_(all.data() + all.size() - 1), scratch_(scratch) {}

  // For entries whose caches are loaded from `depth`, and whose keys agree before it.
  void sort_loaded(Entries entries, size_t depth) const {
    sort_by_cache(entries, scratch_);
    for_each_tie(entries, 2, [&](Entries tied) {
      if ((tied[0].cache & 0xff) > kCacheBytes) return sort_from(tied, depth + kCacheBytes);
      for (SortEntry& entry : tied.subspan(1)) entry.repeats_key = 1;
    });
  }

  void sort_from(Entries entries, size_t depth) const {
    depth = end_of_shared_prefix(entries, depth);
    for (SortEntry& entry : entries) entry.cache = cache_of(key_of(entry, depth), depth);
    sort_loaded(entries, depth);
  }

 private:
  // Also fetches the key of a later entry, in this stretch or the next.
  std::string_view key_of(const SortEntry& entry, size_t depth) const {
    const char* const later = arena_ + (&entry + std::min<ptrdiff_t>(16, last_ - &entry))->offset;
    __builtin_prefetch(later);
    __builtin_prefetch(later + sizeof(Item) + depth + 7);
    return reinterpret_cast<const Item*>(arena_ + entry.offset)->key();
  }

  // Gives up, and returns `depth`, as soon as the prefix is too short to be worth a pass.
  size_t end_of_shared_prefix(Entries entries, size_t depth) const {
    std::string_view shared = key_of(entries.back(), depth);
    for (const SortEntry& entry : entries.first(entries.size() - 1)) {
      shared = shared.substr(0, common_prefix(shared, key_of(entry, depth), depth));
      if (shared.size() < depth + kCacheBytes) return depth;
    }
    return shared.size();
  }

  const char* arena_;
  const SortEntry* last_;
  SortEntry* scratch_;
};

}  // namespace

void radix_sort_by_partition(const char* arena, std::span<SortEntry> entries, SortEntry* scratch) {
  if (entries.empty()) return;
  const KeySorter sorter(arena, entries, scratch);
  sort_by_cache(entries, scratch);
  for_each_tie(entries, 2, [&](Entries partition) { sorter.sort_from(partition, 0); });
}

void radix_sort(const char* arena, std::span<SortEntry> entries, SortEntry* scratch, size_t depth) {
  if (!entries.empty()) KeySorter(arena, entries, scratch).sort_loaded(entries, depth);
}

}  // namespace pipes
