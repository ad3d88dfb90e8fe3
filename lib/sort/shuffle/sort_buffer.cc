#include "shuffle/sort_buffer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace pipes {
namespace {

constexpr size_t kSmallPageBytes = size_t{256} << 10;
constexpr size_t kMaxTableBytes = size_t{4} << 20;

// A buffer sorts fastest while it stays in the processor's cache. In a large job buffers grow, so that the
// runs to merge are only as many as the square root of its size.
constexpr size_t kCachedBytes = size_t{16} << 20;
constexpr size_t kGrowthBytes = size_t{128} << 10;

// A small task is done before clearing the table would pay.
constexpr int64_t kRecordsBeforeFirstTrial = 8 << 10;
constexpr size_t kTrialRecords = 32 << 10;
constexpr int64_t kRecordsBetweenTrials = 2 << 20;

size_t size_of_item(const Record& record) {
  return (sizeof(Item) + record.key.size() + record.value.size() + alignof(Item) - 1) & ~(alignof(Item) - 1);
}

uint64_t mix(uint64_t a, uint64_t b) {
  const __uint128_t product = static_cast<__uint128_t>(a ^ 0x9e3779b97f4a7c15) * (b ^ 0xc2b2ae3d27d4eb4f);
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

uint64_t hash_of(std::string_view key) {
  uint64_t hash = 0;
  for (; key.size() > 16; key.remove_prefix(16))
    hash = mix(hash ^ load_word(key.data()), load_word(key.data() + 8));
  return mix(hash ^ (load_word(key.data()) & word_mask(key.size(), 0)),
             load_word(key.data() + 8) & word_mask(key.size(), 1));
}

// How many bytes `key` shares with the one before it, or 0 if too few to leave out.
size_t worth_cutting(std::string_view key, std::string_view before) {
  constexpr size_t kLeastCutBytes = 24;
  if (key.size() < kLeastCutBytes || key.size() > BlockWriter::kMaxCutKeyBytes) return 0;
  const size_t shared = common_prefix(key, before);
  return shared < kLeastCutBytes ? 0 : shared;
}

}  // namespace

SortBuffer::SortBuffer(size_t capacity_bytes)
    : table_(std::min(kMaxTableBytes, std::bit_floor(capacity_bytes / 8))),
      arena_((capacity_bytes - table_.size()) & ~size_t{4095}, kSmallPageBytes) {
  clear();
}

void SortBuffer::clear() {
  item_at(0) = {UINT32_MAX, UINT32_MAX, 0, 0};
  item_bytes_ = sizeof(Item);
  item_count_ = record_count_ = stale_count_ = largest_batch_bytes_ = 0;
  is_folding_ = false;
  records_until_folding_ = std::max(records_until_folding_, kRecordsBeforeFirstTrial);
}

void SortBuffer::discard() {
  table_.discard();
  arena_.discard();
  clear();
}

size_t SortBuffer::count_fitting(std::span<const Record> records) const {
  constexpr size_t kPerItem = 2 * sizeof(SortEntry);
  const size_t room = arena_.size() - 2 * kPaddingBytes - item_bytes_ - item_count_ * kPerItem;
  if (item_bytes_ + item_count_ * kPerItem > aim_bytes_ && record_count_ < 2 * item_count_) return 0;
  size_t needed = 0;
  for (size_t i = 0; i < records.size(); ++i) {
    needed += size_of_item(records[i]) + kPerItem;
    if (needed > room) return i;
  }
  return records.size();
}

inline uint32_t SortBuffer::append(const Record& record, uint32_t partition) {
  const auto offset = static_cast<uint32_t>(item_bytes_);
  item_bytes_ += size_of_item(record);
  entries_end()[-static_cast<ptrdiff_t>(++item_count_)] = {
      has_partitions_ ? partition : cache_of(record.key, prefix_bytes_), offset, 0};
  Item& item = item_at(offset);
  item = {static_cast<uint32_t>(record.key.size()), static_cast<uint32_t>(record.value.size()), partition, 1};
  copy_padded(copy_padded(reinterpret_cast<char*>(&item + 1), record.key), record.value);
  return offset;
}

// Records pass three stages in small groups: their slots are fetched, then their items, and then they are
// compared. So the misses of one group overlap each other, and the work on the groups before it.
void SortBuffer::add_folding(const Batch& batch) {
  constexpr size_t kGroup = 16;
  auto* const table = reinterpret_cast<uint32_t*>(table_.data());
  const size_t mask = table_.size() / sizeof *table - 1;
  char* const arena = arena_.data();
  const std::span<const Record> records = batch.records;
  const uint32_t* const partitions = has_partitions_ ? batch.partitions.data() : nullptr;
  std::array<uint32_t*, 4 * kGroup> slots;
  const auto slot_of = [&](size_t i) -> uint32_t*& { return slots[i % slots.size()]; };
  for (size_t hashed = 0, fetched = 0, done = 0; done < records.size();) {
    const size_t end = std::min(hashed + kGroup, records.size());
    for (size_t i = hashed; i < end; ++i) slot_of(i) = table + (hash_of(records[i].key) & mask);
    for (size_t i = hashed; i < end; ++i) __builtin_prefetch(slot_of(i));
    for (size_t i = fetched; i < hashed; ++i) {
      const char* const item = arena + *slot_of(i);
      __builtin_prefetch(item);
      __builtin_prefetch(item + sizeof(Item) + records[i].key.size() + 15);  // As far as a comparison reads.
    }
    for (; done < fetched; ++done) {
      const Record& record = records[done];
      const uint32_t partition = partitions == nullptr ? 0 : partitions[done];
      Item& latest = *reinterpret_cast<Item*>(arena + *slot_of(done));
      if (latest.key_size == record.key.size() && latest.value_size == record.value.size() &&
          latest.partition == partition &&
          same_bytes(latest.key().data(), record.key.data(), record.key.size()) &&
          same_bytes(latest.value().data(), record.value.data(), record.value.size()) &&
          latest.copies < UINT32_MAX) {
        ++latest.copies;
      } else {
        *slot_of(done) = append(record, partition);
      }
    }
    fetched = std::exchange(hashed, end);
  }
}

void SortBuffer::choose_whether_to_fold(size_t records, size_t items) {
  if (is_folding_) {
    trial_records_ += records;
    trial_items_ += items;
    if (trial_records_ < kTrialRecords) return;
    is_folding_ = trial_items_ < trial_records_ - trial_records_ / 16;
    records_until_folding_ = is_folding_ ? 0 : kRecordsBetweenTrials;
  } else {
    if ((records_until_folding_ -= static_cast<int64_t>(records)) > 0) return;
    std::memset(table_.data(), 0, table_.size());  // Its items may no longer be their keys' latest.
    is_folding_ = true;
  }
  trial_records_ = trial_items_ = 0;
}

void SortBuffer::narrow_prefix(std::span<const Record> records) {
  std::string_view prefix = empty() ? records[0].key : item_at(sizeof(Item)).key().substr(0, prefix_bytes_);
  for (size_t i = 0; i < records.size() && !prefix.empty(); ++i) {
    const std::string_view key = records[i].key;
    if (key.size() < prefix.size() || !same_bytes(key.data(), prefix.data(), prefix.size()))
      prefix = prefix.substr(0, common_prefix(prefix, key));
  }
  if (std::exchange(prefix_bytes_, prefix.size()) != prefix.size()) stale_count_ = item_count_;
}

size_t SortBuffer::add(const Batch& batch) {
  has_partitions_ = !batch.partitions.empty();
  const size_t count = count_fitting(batch.records);
  const size_t items_before = item_count_;
  const size_t bytes_before = item_bytes_;
  if (!has_partitions_ && count > 0) narrow_prefix(batch.records.first(count));
  if (is_folding_) {
    add_folding({batch.records.first(count), batch.partitions});
  } else {
    for (size_t i = 0; i < count; ++i) append(batch.records[i], has_partitions_ ? batch.partitions[i] : 0);
  }
  record_count_ += count;
  largest_batch_bytes_ = std::max(largest_batch_bytes_, item_bytes_ - bytes_before);
  choose_whether_to_fold(count, item_count_ - items_before);
  return count;
}

void SortBuffer::drain_to(BlockWriter& writer) {
  SortEntry* const scratch = entries_end() - item_count_;
  const std::span<SortEntry> entries(scratch - item_count_, item_count_);
  std::reverse_copy(scratch, entries_end(), entries.begin());
  for (SortEntry& entry : entries.first(stale_count_))
    entry.cache = cache_of(item_at(entry.offset).key(), prefix_bytes_);
  RadixSort sort(arena_.data(), entries, scratch, has_partitions_ ? RadixSort::kByPartition : prefix_bytes_);

  // A padded copy reads past its item, and waits for those bytes as for any.
  constexpr size_t kAhead = 48;
  const size_t last_byte = std::min<size_t>(item_bytes_ / std::max<size_t>(item_count_, 1) + 24, 192) - 1;
  std::string_view last_key;
  for (size_t i = 0; i < entries.size(); ++i) {
    const char* const later = arena_.data() + entries[std::min(i + kAhead, entries.size() - 1)].offset;
    for (size_t at = 0; at < last_byte; at += 64) __builtin_prefetch(later + at);
    __builtin_prefetch(later + last_byte);
    const SortEntry& entry = sort.next();
    const Item& item = item_at(entry.offset);
    writer.set_partition(item.partition);
    const bool repeats_key = entry.repeats_key != 0;
    const size_t shared = repeats_key ? 0 : worth_cutting(item.key(), last_key);
    shared > 0 ? writer.add_cut({item.key(), item.value()}, item.copies, shared)
               : writer.add({item.key(), item.value()}, item.copies, repeats_key);
    last_key = item.key();
  }
  clear();
}

std::shared_ptr<SortBuffer> SortBufferPool::lend() {
  if (idle_.empty()) idle_.push_back(std::make_unique<SortBuffer>(capacity_bytes_));
  SortBuffer* const buffer = idle_.back().release();
  idle_.pop_back();
  ++on_loan_;
  buffer->aim_at(std::max(kCachedBytes, ++loans_ * kGrowthBytes));
  return {buffer, [this](SortBuffer* returned) {
            returned->clear();
            const std::lock_guard returning(mutex_);
            std::unique_ptr<SortBuffer> owned(returned);
            if (--on_loan_ + idle_.size() < usual_count_) idle_.push_back(std::move(owned));
            returned_.notify_all();
          }};
}

std::shared_ptr<SortBuffer> SortBufferPool::borrow() {
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [&] { return on_loan_ < usual_count_ || draining_ == 0; });
  return lend();
}

std::shared_ptr<SortBuffer> SortBufferPool::borrow_spare() {
  const std::lock_guard lock(mutex_);
  return on_loan_ < usual_count_ ? lend() : nullptr;
}

std::shared_ptr<SortBuffer> SortBufferPool::hand_over(std::shared_ptr<SortBuffer> buffer) {
  {
    const std::lock_guard lock(mutex_);
    ++draining_;
  }
  SortBuffer* const plain = buffer.get();
  return {plain, [this, loan = std::move(buffer)](SortBuffer*) mutable {
            loan.reset();
            const std::lock_guard lock(mutex_);
            --draining_;
            returned_.notify_all();
          }};
}

void SortBufferPool::trim() {
  const std::lock_guard lock(mutex_);
  idle_.clear();
}

}  // namespace pipes
