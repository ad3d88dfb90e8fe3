#pragma once

#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <utility>
#include <vector>

#include "order/sort_keys.h"
#include "shuffle/shuffle.h"

namespace pipes {

// Turns records into runs. They are the caller's to add to a shuffle, so a failed attempt's never count.
class RunMaker : public RecordSink {
 public:
  // The finished runs, in the order of their records.
  std::vector<Run> take_runs() { return std::exchange(runs_, {}); }

 protected:
  std::vector<Run> runs_;
};

// Partitions and sorts for `shuffle`, which must outlive it.
class Sorter final : public RunMaker {
 public:
  // While other sorters leave buffers unused, a full one is sorted on another thread as the next one fills.
  Sorter(Shuffle& shuffle, std::shared_ptr<RunStore> store)
      : shuffle_(shuffle), store_(std::move(store)), wrapper_(shuffle.order()) {}

  void write(const Batch& batch) override;
  void release_memory() override { finish(); }
  void finish() override;

  // Adds records that are sorted already, by partition and key, after all that were written.
  void add_sorted(RecordSource& source);

 private:
  void sort_buffer(bool may_overlap);
  void wait_for_sorts();

  Shuffle& shuffle_;
  const std::shared_ptr<RunStore> store_;

  SortKeyWrapper wrapper_;
  std::vector<uint32_t> partitions_;
  std::shared_ptr<SortBuffer> buffer_;
  std::deque<std::future<Run>> sorts_;
};

// Turns one partition's sorted records into fewer. It does not finish the sink.
using Combiner = std::function<void(RecordSource&, RecordSink&)>;

// A sorter that passes each spill, `spill_bytes` of its input, sorted, through a combiner, a partition
// at a time. The spills depend on the records alone and not on memory, so neither does the result. As in
// Hadoop's MapTask, what the combiner writes is not sorted or partitioned again; disorder there gets a
// warning.
class CombiningSorter final : public RunMaker {
 public:
  CombiningSorter(Shuffle& shuffle, Combiner combiner, uint64_t spill_bytes);

  void write(const Batch& batch) override;
  void release_memory() override { spill_->release_memory(); }
  void finish() override { combine(); }

 private:
  void start_spill();
  void combine();

  Shuffle& shuffle_;
  const Combiner combiner_;
  const uint64_t spill_bytes_;
  std::unique_ptr<Sorter> spill_;
  uint64_t bytes_ = 0;
};

}  // namespace pipes
