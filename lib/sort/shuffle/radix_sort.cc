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

}  // namespace

RadixSort::RadixSort(const char* arena, Entries entries, SortEntry* scratch, size_t depth)
    : arena_(arena),
      scratch_(scratch),
      next_(entries.data()),
      settled_(next_),
      stretch_{next_ + entries.size(), depth} {
  sort_by_cache(entries, scratch);
}

void RadixSort::enter_ties() {
  SortEntry* end = next_ + 2;
  while (end < stretch_.end && end->cache == next_->cache) ++end;
  const Entries tied(next_, end);
  const bool by_partition = stretch_.depth == kByPartition;
  if (!by_partition && (next_->cache & 0xff) <= kCacheBytes) {
    for (SortEntry& entry : tied.subspan(1)) entry.repeats_key = 1;
    settled_ = end;
    return;
  }
  const size_t depth = end_of_shared_prefix(tied, by_partition ? 0 : stretch_.depth + kCacheBytes);
  outer_.push_back(std::exchange(stretch_, {end, depth}));
  for (SortEntry& entry : tied) entry.cache = cache_of(key_of(entry, depth), depth);
  sort_by_cache(tied, scratch_);
}

void RadixSort::leave_stretches() {
  for (; next_ == stretch_.end; outer_.pop_back()) stretch_ = outer_.back();
}

// Also fetches the key of a later entry.
inline std::string_view RadixSort::key_of(const SortEntry& entry, size_t depth) const {
  const char* const later = arena_ + (&entry + std::min<ptrdiff_t>(16, stretch_.end - 1 - &entry))->offset;
  __builtin_prefetch(later);
  __builtin_prefetch(later + sizeof(Item) + depth + 7);
  return reinterpret_cast<const Item*>(arena_ + entry.offset)->key();
}

// Gives up, and returns `depth`, as soon as the prefix is too short to be worth a pass.
size_t RadixSort::end_of_shared_prefix(Entries entries, size_t depth) const {
  std::string_view shared = key_of(entries.back(), depth);
  for (const SortEntry& entry : entries.first(entries.size() - 1)) {
    shared = shared.substr(0, common_prefix(shared, key_of(entry, depth), depth));
    if (shared.size() < depth + kCacheBytes) return depth;
  }
  return shared.size();
}

}  // namespace pipes
