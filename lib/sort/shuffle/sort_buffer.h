#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "budget/machine.h"
#include "record/block.h"
#include "shuffle/radix_sort.h"

namespace pipes {

// Collects records within a fixed amount of memory, and gives them back sorted by partition and key bytes,
// equal keys in the order they came. One thread at a time.
//
// A record that repeats its key's latest record is only counted, so a word count sorts each distinct word
// about once. A hash table finds that record. It may forget, so it needs no chains and never grows, and it is
// switched off for a while if it seldom hits.
class SortBuffer {
 public:
  explicit SortBuffer(size_t capacity_bytes);

  // Takes as many records as fit, from the front, and returns how many. Either all batches have partitions or
  // none.
  size_t add(const Batch& batch);

  // Stops well short of its capacity, at `bytes`, unless it folds many records.
  void aim_at(size_t bytes) { aim_bytes_ = bytes; }

  bool empty() const { return item_count_ == 0; }

  // Whether writing a record out may take a copy that is large beside the buffer.
  bool may_hold_large_record() const {
    return largest_batch_bytes_ > std::max(Buffer::kLargeBytes, arena_.size() / 16);
  }

  // Clears, and gives its memory back until it is used again.
  void discard();

  // Sorts, writes and clears.
  void drain_to(BlockWriter& writer);
  void clear();

 private:
  // How many of `records` are sure to fit.
  size_t count_fitting(std::span<const Record> records) const;
  uint32_t append(const Record& record, uint32_t partition);
  void narrow_prefix(std::span<const Record> records);
  void add_folding(const Batch& batch);
  void choose_whether_to_fold(size_t records, size_t items);
  Item& item_at(uint32_t offset) const { return *reinterpret_cast<Item*>(arena_.data() + offset); }
  SortEntry* entries_end() const { return reinterpret_cast<SortEntry*>(arena_.data() + arena_.size()); }

  // By the hash of a key, the offset of its latest item. Offset 0 is an item that matches nothing.
  Pages table_;

  // Items grow up from the bottom and their entries down from the top. The gap is the sort's scratch space.
  Pages arena_;
  size_t aim_bytes_ = SIZE_MAX;
  size_t record_count_ = 0;
  size_t item_bytes_ = 0;
  size_t item_count_ = 0;
  size_t largest_batch_bytes_ = 0;
  bool has_partitions_ = false;

  // Entries cache what follows the prefix that all keys share. The first `stale_count_` were made for a
  // longer one.
  size_t prefix_bytes_ = 0;
  size_t stale_count_ = 0;

  bool is_folding_ = false;
  int64_t records_until_folding_ = 0;
  size_t trial_records_ = 0;
  size_t trial_items_ = 0;
};

// Lends buffers, so that their pages are faulted in once for a job and not once for each task. Thread-safe.
class SortBufferPool {
 public:
  SortBufferPool(size_t capacity_bytes, size_t usual_count)
      : capacity_bytes_(capacity_bytes), usual_count_(usual_count) {}

  // An empty buffer, which returns to the pool when the last owner lets go. The pool must outlive it. If the
  // usual count are on loan, it first waits for any that are being drained.
  std::shared_ptr<SortBuffer> borrow();

  // The same, or null if the usual count are on loan already.
  std::shared_ptr<SortBuffer> borrow_spare();

  // Notes that a thread which waits for nothing will drain `buffer` and let the result go.
  std::shared_ptr<SortBuffer> hand_over(std::shared_ptr<SortBuffer> buffer);

  // Frees the buffers that are not on loan.
  void trim();

 private:
  std::shared_ptr<SortBuffer> lend();

  const size_t capacity_bytes_;
  const size_t usual_count_;
  std::mutex mutex_;
  std::condition_variable returned_;
  size_t on_loan_ = 0;
  size_t draining_ = 0;
  std::vector<std::unique_ptr<SortBuffer>> idle_;
  size_t loans_ = 0;
};

}  // namespace pipes
