// A run is records sorted by partition and key bytes, in blocks that lie in memory or in a spill file.
//
// Its index is a tree whose pages are stored as blocks too. A job has at least a block for each map and
// reducer, and an index that stayed in memory took 400 MB at 10,000 by 1,000.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "budget/machine.h"
#include "os/file.h"
#include "record/block.h"

namespace pipes {

// A block of records of one partition, or a page of the index, which is an array of these.
struct StoredBlock {
  bool is_page() const { return records == 0; }

  uint32_t partition;
  uint32_t last_partition;
  uint32_t size;
  uint32_t stored_size;  // Less than `size` if it is compressed.
  uint32_t checksum;
  uint32_t reading_bytes;  // The memory that a merge needs for it, or for any block under it.
  const char* memory;      // Null if it was spilled.
  uint64_t offset;
  uint64_t records;
  uint64_t weight;  // Of its records, by the store's scale.
};

// What some records weigh together, such as the bytes that they will take in an output. It is given them as
// they are stored, so wrapped if their order has sort keys. Any thread may call it.
using Scale = std::function<uint64_t(std::span<const Record>)>;

// Keeps blocks until they are released: in memory up to a budget, and after that in one file, however many
// runs there are. The file has no name, so nothing is left if the process is killed. Thread-safe.
class RunStore {
 public:
  RunStore(size_t budget_bytes, std::string spill_folder)
      : budget_bytes_(budget_bytes), spill_folder_(std::move(spill_folder)) {}

  StoredBlock put(std::string_view plain, uint32_t partition);

  // The block's bytes, padded; in `buffer` if they have to be read. Throws PermanentError if they are
  // damaged.
  std::string_view get(const StoredBlock& block, Buffer& buffer) const;

  // Has each block of records weighed as it is written, while it is in the cache. Call it before any is.
  void weigh_by(Scale scale) { scale_ = std::move(scale); }
  const Scale& scale() const { return scale_; }

  // Gives their space back.
  void release(std::span<const StoredBlock> blocks);

  // What is left of the budget.
  size_t spare_bytes();

  // For a store that is about to be destroyed, which frees everything at less cost than release() does.
  void close() { is_closed_ = true; }
  bool is_closed() const { return is_closed_; }

 private:
  struct Slab {
    std::unique_ptr<Pages> pages;
    size_t used_bytes = 0;
    size_t live_blocks = 0;
  };

  void free_memory(const char* memory);
  char* allocate(size_t size);
  std::string_view compress(std::string_view block, Buffer& buffer);

  const size_t budget_bytes_;
  const std::string spill_folder_;
  Scale scale_;
  std::atomic<int> blocks_until_trial_ = 0;
  std::mutex mutex_;
  std::atomic<bool> is_closed_ = false;
  std::map<const char*, Slab> slabs_;
  Slab* open_slab_ = nullptr;
  size_t slab_bytes_ = 0;
  std::optional<File> spill_;
  uint64_t spill_bytes_ = 0;
};

// Gives its blocks back to their store when it is destroyed.
struct Run {
  explicit Run(std::shared_ptr<RunStore> its_store) : store(std::move(its_store)) {}
  Run(Run&&) noexcept = default;
  ~Run();

  // Calls `visit` for each block of records in order, and for each page after all that is under it.
  void walk(const std::function<void(const StoredBlock&)>& visit) const;

  // Nobody may read `partition` afterwards, though others may be in use meanwhile. The store must be closed
  // before the run is destroyed.
  void release(uint32_t partition) const;

  std::shared_ptr<RunStore> store;
  std::vector<StoredBlock> root;
  uint64_t records = 0;
  uint64_t spilled_records = 0;
  uint64_t weight = 0;
  uint32_t largest_block_bytes = 0;
};

// The records numbered from `begin` up to `end` in some partition of a run.
struct RunSlice {
  const Run* run;
  uint64_t begin = 0;
  uint64_t end = UINT64_MAX;
};

// The blocks of one partition of a run, in order.
class BlockCursor {
 public:
  BlockCursor(const Run& run, uint32_t partition) : BlockCursor(RunSlice{&run}, partition) {}

  // Only those that hold records of `slice`.
  BlockCursor(const RunSlice& slice, uint32_t partition);

  bool empty() const { return pending_.empty() || std::max(position_, slice_.begin) >= slice_.end; }
  const StoredBlock& peek() const { return pending_.back(); }
  StoredBlock take();

  // The number of the next block's first record.
  uint64_t position() const { return position_; }
  const RunSlice& slice() const { return slice_; }

  // The most memory that reading the rest in a merge takes.
  size_t reading_bytes() const;

  const RunStore& store() const { return *store_; }

 private:
  void push(std::span<const StoredBlock> entries);
  void descend();

  std::shared_ptr<const RunStore> store_;
  RunSlice slice_;
  uint32_t partition_;
  uint64_t position_ = 0;
  std::vector<StoredBlock> pending_;  // The next is last, and is never a page.
};

// Makes a run of records that come in order of partition. Without partitions they are in partition 0.
class RunWriter final : public BlockWriter {
 public:
  explicit RunWriter(std::shared_ptr<RunStore> store)
      : BlockWriter(Partitions::kOneEachBlock, 0), run_{std::move(store)} {}

  ~RunWriter() override { gather_root(); }

  void finish() override { end_block(); }

  // Finishes, and gives the run away.
  Run take();

 private:
  void take_block(std::span<char> block, std::optional<uint32_t> partition) override;
  void write_page(size_t level);
  void gather_root();

  Run run_;
  uint32_t last_partition_ = 0;
  std::vector<std::vector<StoredBlock>> levels_{1};  // What is in no page yet, from the leaves up.
};

// Reads the slice of `blocks`, `batch_records` at a time. The batches have no partitions. Their run must
// outlive the result, unless its store is closed.
std::unique_ptr<RecordSource> open_run(BlockCursor blocks, Schema schema, size_t batch_records);

}  // namespace pipes
