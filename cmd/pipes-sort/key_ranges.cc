#include "key_ranges.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <tuple>

namespace pipes {
namespace {

// With this many, ranges differ in weight by about a tenth.
constexpr size_t kSamplesForRange = 32;

// The start of a key divides records as soundly as the whole does, only less evenly.
constexpr size_t kMaxSampledKeyBytes = 4096;

// A place in the order of the merge.
struct Mark {
  uint32_t partition;
  std::string key;
  size_t run;
  uint64_t number;

  auto fields() const { return std::tie(partition, key, run, number); }

  // Whether a record of the same partition lies before it.
  bool follows(std::string_view its_key, size_t its_run, uint64_t its_number) const {
    return std::tie(its_key, its_run, its_number) < std::tuple(std::string_view(key), run, number);
  }
};

// Walks forward through the records of one block.
class BlockWalk {
 public:
  BlockWalk(const RunStore& store, const StoredBlock& block, Buffer& buffer) {
    reader_.open(store.get(block, buffer), std::nullopt);
  }

  // The records that come next; none at the end.
  std::span<const Record> ahead() {
    if (ahead_.empty()) ahead_ = reader_.read().records;
    return ahead_;
  }

  // Passes `count` of ahead().
  void pass(size_t count) {
    ahead_ = ahead_.subspan(count);
    passed_ += count;
  }

  uint64_t passed() const { return passed_; }

 private:
  BlockReader reader_{64};
  std::span<const Record> ahead_;
  uint64_t passed_ = 0;
};

// Where to take samples, as weights along all runs laid end to end. Each has a stretch of its own, and their
// places in those differ, lest runs of one length be all sampled at the same keys.
std::vector<uint64_t> spread_samples(uint64_t weight, size_t count) {
  std::vector<uint64_t> places(count);
  for (size_t i = 0; i < count; ++i) {
    const auto stretch = static_cast<double>(i);
    const double share = (stretch + std::fmod(stretch * std::numbers::phi, 1)) / static_cast<double>(count);
    places[i] = std::min(weight - 1, static_cast<uint64_t>(share * static_cast<double>(weight)));
  }
  return places;
}

// Fills in the samples whose `places` lie in the run, which starts at `weight`.
void sample_run(const Run& run, size_t run_number, uint64_t weight, const std::vector<uint64_t>& places,
                std::vector<Mark>& samples) {
  size_t next = std::ranges::lower_bound(places, weight) - places.begin();
  uint32_t partition = 0;
  uint64_t number = 0;
  Buffer buffer;
  run.walk([&](const StoredBlock& block) {
    if (block.is_page()) return;
    if (std::exchange(partition, block.partition) != block.partition) number = 0;
    std::optional<BlockWalk> walk;
    for (; next < places.size() && places[next] < weight + block.weight; ++next) {
      if (!walk) walk.emplace(*run.store, block, buffer);
      const auto wanted =
          static_cast<uint64_t>(__uint128_t{places[next] - weight} * block.records / block.weight);
      while (walk->passed() < wanted)
        walk->pass(std::min<uint64_t>(walk->ahead().size(), wanted - walk->passed()));
      samples[next] = {partition, std::string(walk->ahead()[0].key.substr(0, kMaxSampledKeyBytes)),
                       run_number, number + wanted};
    }
    weight += block.weight;
    number += block.records;
  });
}

// The first lies before all records.
std::vector<Mark> choose_marks(const std::vector<RunSlice>& runs, size_t count, Crew& crew) {
  std::vector<uint64_t> starts = {0};
  for (const RunSlice& slice : runs) starts.push_back(starts.back() + slice.run->weight);
  const std::vector<uint64_t> places = spread_samples(starts.back(), count * kSamplesForRange);
  std::vector<Mark> samples(places.size());
  crew.run(runs.size(), [&](size_t i) { sample_run(*runs[i].run, i, starts[i], places, samples); });
  std::ranges::sort(samples, {}, &Mark::fields);
  std::vector<Mark> marks(count);
  for (size_t i = 1; i < count; ++i) marks[i] = std::move(samples[i * kSamplesForRange]);
  return marks;
}

// How much of one partition of one run lies before a mark.
struct Extent {
  uint64_t records = 0;
  uint64_t weight = 0;
};

// Finds sorted marks in one run. Those of a partition share one search, so that no block is probed twice.
class MarkFinder {
 public:
  MarkFinder(const Run& run, size_t run_number) : run_(run), run_number_(run_number) {}

  std::vector<Extent> find(std::span<const Mark> marks) {
    while (!marks.empty()) {
      const uint32_t partition = marks[0].partition;
      const size_t count = std::ranges::upper_bound(marks, partition, {}, &Mark::partition) - marks.begin();
      const BlockCursor first(run_, partition);
      size_t blocks = 0;
      for (BlockCursor rest = first; !rest.empty(); rest.take()) ++blocks;
      if (blocks == 0) {
        found_.resize(found_.size() + count);
      } else {
        search(marks.first(count), first, 0, blocks);
      }
      marks = marks.subspan(count);
    }
    return std::move(found_);
  }

 private:
  // `marks` lie within `blocks` blocks from `first`, or at their edges. `weight` lies before those.
  void search(std::span<const Mark> marks, const BlockCursor& first, uint64_t weight, size_t blocks) {
    if (marks.empty()) return;
    if (blocks == 1) return scan(marks, first, weight);
    BlockCursor middle = first;
    uint64_t middle_weight = weight;
    for (size_t i = 0; i < blocks / 2; ++i) middle_weight += middle.take().weight;
    const size_t earlier = count_up_to(marks, middle);
    search(marks.first(earlier), first, weight, blocks / 2);
    search(marks.subspan(earlier), middle, middle_weight, blocks - blocks / 2);
  }

  // How many of `marks` lie before the first record of `blocks`, or at it.
  size_t count_up_to(std::span<const Mark> marks, const BlockCursor& blocks) {
    BlockWalk walk(*run_.store, blocks.peek(), buffer_);
    const std::string_view key = walk.ahead()[0].key;
    return std::ranges::count_if(
        marks, [&](const Mark& mark) { return !mark.follows(key, run_number_, blocks.position()); });
  }

  void scan(std::span<const Mark> marks, const BlockCursor& blocks, uint64_t weight) {
    BlockWalk walk(*run_.store, blocks.peek(), buffer_);
    for (const Mark& mark : marks) {
      for (std::span<const Record> ahead; !(ahead = walk.ahead()).empty();) {
        const uint64_t number = blocks.position() + walk.passed();
        const auto is_before = [&](const Record& record) {
          return mark.follows(record.key, run_number_, number + (&record - ahead.data()));
        };
        const size_t count = std::ranges::partition_point(ahead, is_before) - ahead.begin();
        weight += run_.store->scale()(ahead.first(count));
        walk.pass(count);
        if (count < ahead.size()) break;
      }
      found_.push_back({blocks.position() + walk.passed(), weight});
    }
  }

  const Run& run_;
  const size_t run_number_;
  Buffer buffer_;
  std::vector<Extent> found_;
};

}  // namespace

std::vector<Cut> cut_into_ranges(const Shuffle& shuffle, size_t count, Crew& crew) {
  const std::vector<RunSlice> runs = shuffle.runs();
  const std::vector<Mark> marks = choose_marks(runs, count, crew);
  std::vector<Cut> cuts(count, {0, std::vector<uint64_t>(runs.size())});
  std::mutex mutex;
  crew.run(runs.size(), [&](size_t run) {
    const std::vector<Extent> extents = MarkFinder(*runs[run].run, run).find(std::span(marks).subspan(1));
    const std::lock_guard lock(mutex);
    for (size_t i = 1; i < count; ++i) {
      cuts[i].records[run] = extents[i - 1].records;
      cuts[i].weight += extents[i - 1].weight;
    }
  });
  uint32_t partition = 0;
  uint64_t weight = 0;
  for (size_t i = 1; i < count; ++i) {
    for (; partition < marks[i].partition; ++partition) weight += shuffle.weight_of(partition);
    cuts[i].partition = partition;
    cuts[i].weight += weight;
  }
  return cuts;
}

void merge_range(const Shuffle& shuffle, const std::vector<Cut>& cuts, size_t number, size_t budget_bytes,
                 const std::function<void(const Batch&)>& write) {
  const Cut& from = cuts[number];
  const Cut* const to = number + 1 < cuts.size() ? &cuts[number + 1] : nullptr;
  const uint32_t last = to != nullptr ? to->partition : shuffle.partitions() - 1;
  for (uint32_t partition = from.partition; partition <= last; ++partition) {
    if (shuffle.record_count(partition) == 0) continue;
    std::vector<RunSlice> slices = shuffle.runs();
    for (size_t run = 0; run < slices.size(); ++run) {
      if (partition == from.partition) slices[run].begin = from.records[run];
      if (partition == last && to != nullptr) slices[run].end = to->records[run];
    }
    const std::unique_ptr<RecordSource> merged = shuffle.open(std::move(slices), partition, budget_bytes);
    for (Batch batch; !(batch = merged->read()).empty();) write(batch);
  }
}

}  // namespace pipes
