#include "placed_text.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "key_ranges.h"
#include "order/sort_keys.h"
#include "segment/segments.h"

namespace pipes {
namespace {

constexpr uint64_t kLeastRangeBytes = uint64_t{1} << 20;

// A merge in groups holds two records however large they are, and a copy of one as it writes.
constexpr size_t kLeastBlocksForMerge = 4;

// About how many times longer a merge takes if it must first merge its runs in groups.
constexpr size_t kCostOfGroups = 3;

class PlacedSink final : public ByteSink {
 public:
  PlacedSink(const File& file, uint64_t offset) : file_(file), offset_(offset) {}

  void write(std::string_view bytes) override {
    file_.write_at(offset_, bytes);
    offset_ += bytes.size();
  }

 private:
  const File& file_;
  uint64_t offset_;
};

// The merges share the memory, and each reads from every run.
size_t count_merges_that_fit(const Shuffle& shuffle, size_t wanted) {
  size_t one_pass_bytes = 1;
  size_t largest_bytes = 1;
  for (const RunSlice& slice : shuffle.runs()) {
    const size_t bytes = std::ranges::max(slice.run->root, {}, &StoredBlock::reading_bytes).reading_bytes;
    one_pass_bytes += bytes;
    largest_bytes = std::max(largest_bytes, bytes);
  }
  const size_t budget_bytes = shuffle.bytes_for_merges();
  const size_t in_one_pass = std::min(wanted, budget_bytes / one_pass_bytes);
  const size_t in_groups = std::min(wanted, budget_bytes / (kLeastBlocksForMerge * largest_bytes));
  return in_one_pass * kCostOfGroups >= in_groups ? in_one_pass : in_groups;
}

}  // namespace

bool takes_placed_writes(const File& file) {
  return file.is_regular() && (fcntl(file.fd(), F_GETFL) & O_APPEND) == 0;
}

void weigh_as_text(const Shuffle& shuffle, const Configuration& conf) {
  shuffle.store()->weigh_by([framing_bytes = text_syntax(conf).separator.size() + 1,
                             is_wrapped = !shuffle.order().is_bytewise()](std::span<const Record> records) {
    uint64_t bytes = records.size() * framing_bytes;
    for (const Record& stored : records) {
      const Record record = is_wrapped ? unwrap(stored) : stored;
      bytes += record.key.size() + record.value.size();
    }
    return bytes;
  });
}

bool write_placed_text(const Shuffle& shuffle, const Configuration& conf, const File& file, Crew& crew) {
  uint64_t bytes = 0;
  for (const RunSlice& slice : shuffle.runs()) bytes += slice.run->weight;
  const size_t count =
      count_merges_that_fit(shuffle, std::min<uint64_t>(crew.threads(), bytes / kLeastRangeBytes));
  if (count < 2) return false;
  const std::vector<Cut> cuts = cut_into_ranges(shuffle, count, crew);

  // One step takes the whole stretch, so that whoever shares the descriptor writes after it.
  const off_t end = lseek(file.fd(), static_cast<off_t>(bytes), SEEK_CUR);
  if (end < 0) throw errno_error("cannot write {}", file.name());
  const size_t budget_bytes = shuffle.bytes_for_merges() / count;
  crew.run(count, [&](size_t number) {
    PlacedSink sink(file, end - bytes + cuts[number].weight);
    const std::unique_ptr<RecordSink> writer = make_text_writer(sink, shuffle.schema(), conf);
    merge_range(shuffle, cuts, number, budget_bytes, [&](const Batch& batch) { writer->write(batch); });
    writer->finish();
  });
  return true;
}

}  // namespace pipes
