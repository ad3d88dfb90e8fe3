// A run is records sorted by partition and key bytes, in blocks that lie in memory or in a spill file.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "os/file.h"
#include "os/memory.h"
#include "record/block.h"

namespace pipes {

struct StoredBlock {
  uint32_t partition;
  uint32_t size;
  uint32_t stored_size;  // Less than `size` if it is compressed.
  uint32_t checksum;
  const char* memory;  // Null if it was spilled.
  uint64_t offset;
  uint64_t records;
};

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

  // Gives their space back, and marks them so that a second call does nothing.
  void release(std::span<StoredBlock> blocks);

  // For a store that is about to be destroyed, which frees everything at less cost than release() does.
  void close() { is_closed_ = true; }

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
  ~Run() {
    if (store) store->release(blocks);
  }

  std::span<const StoredBlock> blocks_of(uint32_t partition) const;

  // Nobody may read `partition` afterwards. Others may be in use meanwhile.
  void release(uint32_t partition);

  std::shared_ptr<RunStore> store;
  std::vector<StoredBlock> blocks;
  uint64_t records = 0;
  uint64_t spilled_records = 0;
};

// Makes a run of records that come in order of partition. Without partitions they are in partition 0.
class RunWriter final : public BlockWriter {
 public:
  explicit RunWriter(std::shared_ptr<RunStore> store)
      : BlockWriter(Partitions::kOneEachBlock, 0), run_{std::move(store)} {}

  void finish() override { end_block(); }

  // Finishes, and gives the run away.
  Run take();

 private:
  void take_block(std::span<char> block, std::optional<uint32_t> partition) override;

  Run run_;
};

// Reads one partition of `run`, `batch_records` at a time. The batches have no partitions. The run must
// outlive the result, unless its store is closed.
std::unique_ptr<RecordSource> open_run(const Run& run, uint32_t partition, Schema schema,
                                       size_t batch_records);

}  // namespace pipes
