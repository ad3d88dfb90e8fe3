#include "record/block.h"

#include <xxhash.h>

#include <utility>

#include "base/error.h"
#include "record/compare.h"

namespace pipes {
namespace {

// What copy_padded() may move for a short key, so that it never moves one over itself.
constexpr size_t kKeySlotBytes = 96;

[[noreturn]] void throw_malformed() { throw PermanentError("a block of records is malformed"); }

[[gnu::always_inline]] inline int64_t next_vint(const char*& at, const char* end) {
  int64_t value = 0;
  if (!get_vint(at, end, value)) [[unlikely]]
    throw_malformed();
  return value;
}

[[gnu::always_inline]] inline std::string_view next_bytes(const char*& at, const char* end, int64_t size) {
  if (static_cast<uint64_t>(size) > static_cast<uint64_t>(end - at)) [[unlikely]]
    throw_malformed();
  at += size;
  return {at - size, static_cast<size_t>(size)};
}

}  // namespace

BlockWriter::BlockWriter(Partitions partitions, size_t headroom)
    : partitions_(partitions), headroom_(headroom), bytes_(kBlockBytes + 4096) {
  bytes_.end_at(bytes_.data() + headroom_);
}

void BlockWriter::write(const Batch& batch) {
  const std::span<const Record> records = batch.records;
  if (partitions_ == Partitions::kMixed && partition_ && batch.partitions.empty()) {
    partition_.reset();
    end_block();
  }
  const auto same_partition = [&](size_t a, size_t b) {
    return batch.partitions.empty() || batch.partitions[a] == batch.partitions[b];
  };
  for (size_t i = 0, next = 1; i < records.size(); i = next++) {
    while (next < records.size() && same_view(records[next].value, records[i].value) &&
           same_view(records[next].key, records[i].key) && same_partition(i, next)) {
      ++next;
    }
    if (!batch.partitions.empty()) set_partition(batch.partitions[i]);
    add(records[i], next - i,
        i > 0 && same_view(records[i].key, records[i - 1].key) && same_partition(i - 1, i));
  }
}

void BlockWriter::change_partition(uint32_t partition) {
  if (partitions_ == Partitions::kOneEachBlock || !partition_) end_block();
  partition_ = partition;
  if (bytes_.size() == headroom_) {
    first_partition_ = partition;
  } else {
    bytes_.end_at(put_vint(put_vint(bytes_.room(2 * kMaxVintBytes), kNewPartition), partition));
  }
}

void BlockWriter::end_block() {
  if (bytes_.size() > headroom_) take_block({bytes_.data(), bytes_.size()}, first_partition_);
  bytes_.end_at(bytes_.data() + headroom_);
  bytes_.shrink_to(2 * kBlockBytes);
  first_partition_ = partition_;
}

void BlockReader::open(std::string_view block, std::optional<uint32_t> partition) {
  rest_ = block;
  partition_ = partition;
  current_ = {block.substr(0, 0), block.substr(0, 0)};
  copies_left_ = 0;
  // A small block needs little room, which counts when thousands are merged.
  records_.resize(std::max(records_.size(), std::min(batch_records_, block.size())));
  partitions_.resize(partition ? records_.size() : 0);
}

inline std::string_view BlockReader::restore_key(std::string_view before, int64_t shared,
                                                 std::string_view rest) {
  if (std::cmp_greater(shared, before.size()) || shared + rest.size() > BlockWriter::kMaxCutKeyBytes)
    throw_malformed();
  char* const key = keys_.room(0);
  const char* const end = copy_padded(copy_padded(key, before.substr(0, shared)), rest);
  keys_.end_at(key + std::max<size_t>(end - key, kKeySlotBytes));
  return {key, end};
}

Batch BlockReader::read() {
  if (rest_.empty() && copies_left_ == 0) return {};
  if (keys_.size() > 0) {  // The last key moves to the front, since the next entry may build on it.
    const bool is_kept = current_.key.size() <= BlockWriter::kMaxCutKeyBytes;
    if (is_kept) {
      std::memmove(keys_.data(), current_.key.data(), current_.key.size());
      current_.key = {keys_.data(), current_.key.size()};
    }
    keys_.end_at(keys_.data() + std::max(is_kept ? current_.key.size() : 0, kKeySlotBytes));
  }
  const char* at = rest_.data();
  const char* const end = at + rest_.size();
  Record record = current_;
  Record* const first = records_.data();
  Record* limit = first + records_.size();
  Record* out = first;
  size_t with_partition = 0;
  const auto note_partitions = [&] {
    if (!partition_) return;
    std::fill(partitions_.data() + with_partition, partitions_.data() + (out - first), *partition_);
    with_partition = static_cast<size_t>(out - first);
  };
  const auto write_copies = [&] {
    const int64_t copies = std::min<int64_t>(copies_left_, limit - out);
    out = std::fill_n(out, copies, record);
    copies_left_ -= copies;
  };

  write_copies();
  while (out < limit && at < end) {
    __builtin_prefetch(at + 1024);
    __builtin_prefetch(at + 1024 + 64);
    const int64_t key_size = next_vint(at, end);
    const int64_t value_size = next_vint(at, end);
    if (key_size == BlockWriter::kNewPartition) [[unlikely]] {
      if (!partition_ || value_size < 0 || value_size > INT32_MAX) throw_malformed();
      note_partitions();
      partition_ = static_cast<uint32_t>(value_size);
      continue;
    }
    if (value_size < 0 && (copies_left_ = next_vint(at, end)) < 1) throw_malformed();
    if (key_size >= 0) {
      record.key = next_bytes(at, end, key_size);
    } else if (key_size != BlockWriter::kSameKey) {
      if (keys_.size() == 0) keys_.room(records_.size() * kKeySlotBytes + 3 * BlockWriter::kMaxCutKeyBytes);
      const int64_t rest_size = next_vint(at, end);
      record.key =
          restore_key(record.key, BlockWriter::kNewPartition - key_size, next_bytes(at, end, rest_size));
      if (keys_.spare() < BlockWriter::kMaxCutKeyBytes) limit = out + 1;
    }
    record.value = next_bytes(at, end, value_size < 0 ? ~value_size : value_size);
    if (value_size < 0) {
      write_copies();
    } else {
      *out++ = record;
    }
  }
  note_partitions();
  rest_ = {at, end};
  current_ = record;
  return {{first, out}, {partitions_.data(), with_partition}};
}

uint64_t checksum(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace pipes
