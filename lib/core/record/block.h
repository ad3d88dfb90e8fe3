// A block is records packed into bytes. Runs in memory, spills and streams are all made of blocks.
//
//   block := entry*
//   entry := vint key size, or -1 for the key of the entry before
//            vint value size, or its complement followed by a vint number of copies of the record
//            key, value
//          | vint -2, vint partition of the records after it
//          | vint -2 - n, then as the first form but for the key: vint size and bytes of what follows its
//            first n bytes, which are those of the key before. Runs have these, and streams do not.
//
// Sorted records repeat their keys, and often their values, so a word count's 134 MB of map output makes
// 20 MB of blocks. A key is cut down to what differs only if that saves much, since a whole one is decoded
// with no copy.
#pragma once

#include <optional>
#include <vector>

#include "record/record.h"
#include "wire/vint.h"

namespace pipes {

// Encodes records into blocks of about 128 KiB, and hands each to take_block().
class BlockWriter : public RecordSink {
 public:
  // Batches with partitions either end the block when the partition changes, so that a reader can skip to
  // one, or note the change within the block.
  enum class Partitions { kOneEachBlock, kMixed };

  void write(const Batch& batch) override;

  // The partition of the records that add() is given next.
  void set_partition(uint32_t partition) {
    if (partition != partition_) change_partition(partition);
  }

  // `repeats_key` promises that the key is that of the record added before.
  void add(const Record& record, uint32_t copies, bool repeats_key) {
    repeats_key = repeats_key && bytes_.size() > headroom_;
    char* out = bytes_.room(3 * kMaxVintBytes + record.key.size() + record.value.size());
    out = put_value_size(put_vint(out, repeats_key ? kSameKey : std::ssize(record.key)), record, copies);
    end_entry(copy_padded(out, {record.key.data(), repeats_key ? 0 : record.key.size()}), record, copies);
  }

  // As add(), for a key of at most kMaxCutKeyBytes that starts with `shared` bytes, not 0, of the last one.
  void add_cut(const Record& record, uint32_t copies, size_t shared) {
    if (bytes_.size() == headroom_) return add(record, copies, false);
    const std::string_view rest = record.key.substr(shared);
    char* out = bytes_.room(4 * kMaxVintBytes + rest.size() + record.value.size());
    out = put_value_size(put_vint(out, kNewPartition - static_cast<int64_t>(shared)), record, copies);
    end_entry(copy_padded(put_vint(out, std::ssize(rest)), rest), record, copies);
  }

  uint64_t count() const { return count_; }

  static constexpr size_t kBlockBytes = size_t{128} << 10;
  static constexpr size_t kMaxCutKeyBytes = 2048;
  static constexpr int64_t kSameKey = -1;
  static constexpr int64_t kNewPartition = -2;

 protected:
  // Each block is given with `headroom` bytes before it, for the taker's own use.
  BlockWriter(Partitions partitions, size_t headroom);

  // `partition` is that of the block's first record.
  virtual void take_block(std::span<char> headroom_and_block, std::optional<uint32_t> partition) = 0;

  void end_block();

 private:
  static char* put_value_size(char* out, const Record& record, uint32_t copies) {
    const int64_t size = std::ssize(record.value);
    return copies == 1 ? put_vint(out, size) : put_vint(put_vint(out, ~size), copies);
  }

  void end_entry(char* out, const Record& record, uint32_t copies) {
    bytes_.end_at(copy_padded(out, record.value));
    count_ += copies;
    if (bytes_.size() >= kBlockBytes) end_block();
  }

  void change_partition(uint32_t partition);

  const Partitions partitions_;
  const size_t headroom_;
  Buffer bytes_;
  std::optional<uint32_t> partition_;
  std::optional<uint32_t> first_partition_;
  uint64_t count_ = 0;
};

class BlockReader {
 public:
  explicit BlockReader(size_t batch_records = kBatchRecords) : batch_records_(batch_records) {}

  // `block` must be padded, and outlive the batches. They have partitions if the block starts in one.
  void open(std::string_view block, std::optional<uint32_t> partition);

  // Empty at the block's end. Copies of a key, or of a value, are the same view.
  // Throws PermanentError if the block is malformed.
  Batch read();

 private:
  std::string_view restore_key(std::string_view before, int64_t shared, std::string_view rest);

  const size_t batch_records_;
  std::string_view rest_;
  std::optional<uint32_t> partition_;
  Record current_;
  int64_t copies_left_ = 0;
  std::vector<Record> records_;
  std::vector<uint32_t> partitions_;
  Buffer keys_;  // Those of the batch that were cut.
};

uint64_t checksum(std::string_view bytes, uint64_t seed = 0);

}  // namespace pipes
