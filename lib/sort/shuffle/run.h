// A run is records sorted by partition and key bytes, in blocks that lie in memory or in a spill file.
#pragma once

#include <atomic>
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

// Keeps blocks until it is destroyed: in memory up to a budget, and after that in one file, however many runs
// there are. The file has no name, so nothing is left if the process is killed. Thread-safe.
class RunStore {
 public:
  RunStore(size_t budget_bytes, std::string spill_folder)
      : budget_bytes_(budget_bytes), spill_folder_(std::move(spill_folder)) {}

  StoredBlock put(std::string_view plain, uint32_t partition);

  // The block's bytes, padded; in `buffer` if they have to be read. Throws PermanentError if they are
  // damaged.
  std::string_view get(const StoredBlock& block, Buffer& buffer) const;

 private:
  char* allocate(size_t size);
  std::string_view compress(std::string_view block, Buffer& buffer);

  const size_t budget_bytes_;
  const std::string spill_folder_;
  std::atomic<int> blocks_until_trial_ = 0;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Pages>> slabs_;
  size_t slab_bytes_ = 0;
  size_t used_of_last_slab_ = 0;
  std::optional<File> spill_;
  uint64_t spill_bytes_ = 0;
};

struct Run {
  std::shared_ptr<RunStore> store;
  std::vector<StoredBlock> blocks;
  uint64_t records = 0;
  uint64_t spilled_records = 0;

  std::span<const StoredBlock> blocks_of(uint32_t partition) const;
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

// Reads one partition of `run`, `batch_records` at a time. The batches have no partitions.
std::unique_ptr<RecordSource> open_run(const Run& run, uint32_t partition, Schema schema,
                                       size_t batch_records);

}  // namespace pipes
