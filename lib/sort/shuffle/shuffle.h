#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "order/key_order.h"
#include "order/partitioner.h"
#include "shuffle/run.h"
#include "shuffle/sort_buffer.h"

namespace pipes {

// How a memory budget is shared out.
struct ShuffleLimits {
  // For `threads` sorters or merges at once, whose combiners, if any, need room too.
  ShuffleLimits(uint64_t memory_bytes, int threads, bool has_combiner, std::string folder);

  size_t sort_buffers;
  size_t sort_buffer_bytes;
  size_t combiner_input_bytes;
  size_t run_bytes;

  // What one merge may take while records are still sorted, in place of a sort buffer. Runs that would need
  // more are first merged in groups. Later merges share all that the stored runs have left.
  size_t merge_bytes;
  std::string spill_folder;

  // Called often in any long work. It may throw.
  std::function<void()> check_stop = [] {};
};

// What lies between a job's maps and its reduces: sorters make runs for it, and it merges them by partition.
// Thread-safe, but for add() and open() at the same time.
class Shuffle {
 public:
  // Takes the order and the partitioner from `conf`.
  Shuffle(const Configuration& conf, Schema schema, uint32_t partitions, ShuffleLimits limits);
  ~Shuffle() { store_->close(); }

  // Among equal keys, runs of a lower `rank` come first, and then the earlier of `runs`.
  void add(int rank, std::vector<Run> runs);

  // Returns the sorters' memory, for the merges to use.
  void end_sorting();

  // The sorted records of one partition of all that was added. The shuffle must outlive it. As many may be
  // open as the limits have threads.
  std::unique_ptr<RecordSource> open(uint32_t partition) const;

  // The same, of `runs` alone.
  std::unique_ptr<RecordSource> open(const std::vector<Run>& runs, uint32_t partition) const;

  // The same, of `slices` of runs(), within `budget_bytes`.
  std::unique_ptr<RecordSource> open(std::vector<RunSlice> slices, uint32_t partition,
                                     size_t budget_bytes) const;

  // All that were added, in the order that breaks ties.
  std::vector<RunSlice> runs() const;

  // What all open merges together may take.
  size_t bytes_for_merges() const;

  // Writes every partition in turn, in batches that have partitions. Does not finish `sink`.
  void write_to(RecordSink& sink) const;
  void write_to(uint32_t partition, RecordSink& sink) const;
  void write_to(const std::vector<Run>& runs, RecordSink& sink) const;

  // Replaces the limits' check_stop. Nothing else may use the shuffle meanwhile.
  void stop_by(std::function<void()> check_stop) { limits_.check_stop = std::move(check_stop); }

  // Gives back the space of a partition that nobody will read again.
  void release(uint32_t partition);

  // The size of the blocks of one partition.
  uint64_t bytes_of(uint32_t partition) const { return total_of(partition).bytes; }
  uint64_t record_count(uint32_t partition) const { return total_of(partition).records; }
  uint64_t weight_of(uint32_t partition) const { return total_of(partition).weight; }

  Schema schema() const { return schema_; }
  uint32_t partitions() const { return partitions_; }
  const KeyOrder& order() const { return *order_; }
  const Configuration::Entries& placement() const { return placement_; }
  const ShuffleLimits& limits() const { return limits_; }
  const std::shared_ptr<RunStore>& store() const { return store_; }
  SortBufferPool& buffers() { return buffers_; }

  // `batch` with a partition for each record, which `storage` may hold; or with none, if there is but one.
  Batch partition(const Batch& batch, std::vector<uint32_t>& storage) const;

 private:
  struct Total {
    uint64_t bytes = 0;
    uint64_t records = 0;
    uint64_t weight = 0;
  };

  Total total_of(uint32_t partition) const {
    return totals_.contains(partition) ? totals_.at(partition) : Total();
  }
  std::unique_ptr<RecordSource> merge_all(uint32_t partition, size_t budget_bytes) const;

  // Calls `on_need` with the memory that it is about to take.
  std::unique_ptr<RecordSource> merge(std::vector<RunSlice> runs, uint32_t partition, size_t budget_bytes,
                                      const std::function<void(size_t)>& on_need = {}) const;

  const Schema schema_;
  const uint32_t partitions_;
  ShuffleLimits limits_;
  const std::unique_ptr<KeyOrder> order_;
  const std::unique_ptr<Partitioner> partitioner_;
  const Configuration::Entries placement_;  // The partitioner's settings.
  const std::shared_ptr<RunStore> store_;
  mutable SortBufferPool buffers_;
  std::mutex mutex_;
  std::multimap<int, Run> runs_;
  std::map<uint32_t, Total> totals_;
};

// The partitions in which `runs` have records, in order.
std::vector<uint32_t> partitions_in(const std::vector<Run>& runs);

}  // namespace pipes
