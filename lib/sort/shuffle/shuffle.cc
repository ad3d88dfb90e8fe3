#include "shuffle/shuffle.h"

#include <algorithm>
#include <set>

#include "order/sort_keys.h"
#include "shuffle/merge.h"

namespace pipes {
namespace {

constexpr uint64_t kMiB = 1 << 20;

// What the process needs anyway, and what each thread needs for its pipes and blocks.
constexpr uint64_t kBaseBytes = 8 * kMiB;
constexpr uint64_t kThreadBytes = 2 * kMiB;

// A larger buffer leaves the processor's cache, and gains less in the merge than it loses in the sort.
constexpr uint64_t kMaxSortBufferBytes = 96 * kMiB;

std::vector<const Run*> pointers_to(const std::vector<Run>& runs) {
  std::vector<const Run*> pointers;
  pointers.reserve(runs.size());
  for (const Run& run : runs) pointers.push_back(&run);
  return pointers;
}

std::vector<uint32_t> partitions_in(const std::vector<const Run*>& runs) {
  std::set<uint32_t> partitions;
  for (const Run* run : runs) {
    for (const StoredBlock& block : run->blocks) partitions.insert(block.partition);
  }
  return {partitions.begin(), partitions.end()};
}

}  // namespace

ShuffleLimits::ShuffleLimits(uint64_t memory_bytes, int threads, bool has_combiner, std::string folder)
    : sort_buffers(threads), spill_folder(std::move(folder)) {
  const uint64_t usable = memory_bytes - std::min(memory_bytes, kBaseBytes + threads * kThreadBytes);
  const uint64_t shares = static_cast<uint64_t>(threads) * (has_combiner ? 2 : 1);
  sort_buffer_bytes = std::clamp(usable * 2 / 3 / shares, kMiB / 4, kMaxSortBufferBytes);
  combiner_input_bytes = has_combiner ? sort_buffer_bytes : 0;
  run_bytes = usable - std::min(usable, shares * sort_buffer_bytes);
  // A merge takes over the memory of a sort buffer. Each of its runs needs a block and a batch.
  merge_width = std::max<size_t>(sort_buffer_bytes / (BlockWriter::kBlockBytes * 9 / 8), 4);
}

Shuffle::Shuffle(const Configuration& conf, Schema schema, uint32_t partitions, ShuffleLimits limits)
    : schema_(schema),
      partitions_(partitions),
      limits_(std::move(limits)),
      order_(make_key_order(conf, schema.key)),
      partitioner_(partitions > 1 ? make_partitioner(conf, schema.key, partitions) : nullptr),
      placement_(partitioner_settings(conf)),
      store_(std::make_shared<RunStore>(limits_.run_bytes, limits_.spill_folder)),
      buffers_(limits_.sort_buffer_bytes, limits_.sort_buffers) {}

Batch Shuffle::partition(const Batch& batch, std::vector<uint32_t>& storage) const {
  if (!partitioner_) return {batch.records};
  if (!batch.partitions.empty()) return batch;
  storage.resize(batch.records.size());
  partitioner_->partition(batch.records, storage);
  return {batch.records, storage};
}

void Shuffle::add(int rank, std::vector<Run> runs) {
  const std::lock_guard lock(mutex_);
  for (Run& run : runs) runs_.emplace(rank, std::move(run));
}

Shuffle::RunList Shuffle::all_runs() const {
  RunList runs;
  runs.reserve(runs_.size());
  for (const auto& [rank, run] : runs_) runs.push_back(&run);
  return runs;
}

std::unique_ptr<RecordSource> Shuffle::merge(RunList runs, uint32_t partition) const {
  std::erase_if(runs, [&](const Run* run) { return run->blocks_of(partition).empty(); });

  // A run of a few bytes, as many small maps leave, needs no room for a whole block.
  constexpr size_t kWidthOfRun = 32;
  const auto width_of = [&](const Run* run) {
    const std::span<const StoredBlock> blocks = run->blocks_of(partition);
    return blocks.size() == 1 && blocks[0].size < 1024 ? 1 : kWidthOfRun;
  };
  std::vector<RunList> groups(1);
  size_t width = 0;
  for (const Run* run : runs) {
    if ((width += width_of(run)) > limits_.merge_width * kWidthOfRun) {
      groups.emplace_back();
      width = width_of(run);
    }
    groups.back().push_back(run);
  }

  if (groups.size() == 1) {
    // The batches of all runs together should stay in a core's own cache.
    const size_t batch_records = runs.size() <= 4 ? kBatchRecords : runs.size() <= 8 ? 256 : 64;
    std::vector<std::unique_ptr<RecordSource>> sources;
    for (const Run* run : runs) sources.push_back(open_run(*run, partition, schema_, batch_records));
    return merge_runs(std::move(sources), schema_);
  }
  const auto on_disk = std::make_shared<RunStore>(0, limits_.spill_folder);
  std::vector<Run> merged;
  for (const RunList& group : groups) {
    RunWriter writer(on_disk);
    writer.set_partition(partition);
    copy_records(*merge(group, partition), writer);
    merged.push_back(writer.take());
  }
  on_disk->close();  // The result reads it after the runs are gone.
  return merge(pointers_to(merged), partition);
}

std::unique_ptr<RecordSource> Shuffle::open(uint32_t partition) const {
  return unwrap_sort_keys(merge(all_runs(), partition), *order_);
}

std::unique_ptr<RecordSource> Shuffle::open(const std::vector<Run>& runs, uint32_t partition) const {
  return unwrap_sort_keys(merge(pointers_to(runs), partition), *order_);
}

void Shuffle::write_partition(const RunList& runs, uint32_t partition, RecordSink& sink) const {
  const auto source = unwrap_sort_keys(merge(runs, partition), *order_);
  std::vector<uint32_t> partitions;
  for (Batch batch; !(batch = source->read()).empty();) {
    partitions.resize(std::max(partitions.size(), batch.records.size()), partition);
    sink.write({batch.records, std::span(partitions).first(batch.records.size())});
  }
}

void Shuffle::write_runs(const RunList& runs, RecordSink& sink) const {
  for (const uint32_t partition : partitions_in(runs)) write_partition(runs, partition, sink);
}

void Shuffle::write_to(RecordSink& sink) const { write_runs(all_runs(), sink); }

void Shuffle::write_to(const std::vector<Run>& runs, RecordSink& sink) const {
  write_runs(pointers_to(runs), sink);
}

void Shuffle::release(uint32_t partition) {
  for (auto& [rank, run] : runs_) run.release(partition);
}

uint64_t Shuffle::bytes_of(uint32_t partition) const {
  uint64_t bytes = 0;
  for (const auto& [rank, run] : runs_) {
    for (const StoredBlock& block : run.blocks_of(partition)) bytes += block.size;
  }
  return bytes;
}

uint64_t Shuffle::record_count(uint32_t partition) const {
  uint64_t count = 0;
  for (const auto& [rank, run] : runs_) {
    for (const StoredBlock& block : run.blocks_of(partition)) count += block.records;
  }
  return count;
}

std::vector<uint32_t> partitions_in(const std::vector<Run>& runs) { return partitions_in(pointers_to(runs)); }

}  // namespace pipes
