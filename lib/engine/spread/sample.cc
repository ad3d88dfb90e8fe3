#include "spread/sample.h"

#include <algorithm>

namespace pipes {
namespace {

// A test reads the first 64 KiB. The rest is for a program that writes seldom.
constexpr size_t kUsualSampleBytes = size_t{4} << 20;

// Long units are cut to lengths in no order, or a reducer that ranks keys would find them all tied.
size_t most_bytes_of_unit(size_t index) { return (2 << 10) + index * 3797 % (6 << 10); }

}  // namespace

void RecordList::add(const Record& record) {
  padded_.resize(padded_.size() - kPaddingBytes);
  padded_.append(record.key).append(record.value).append(kPaddingBytes, '\0');
  sizes_.emplace_back(record.key.size(), record.value.size());
}

std::vector<Record> RecordList::records() const {
  std::vector<Record> records;
  records.reserve(sizes_.size());
  const char* at = padded_.data();
  for (const auto& [key_size, value_size] : sizes_) {
    records.push_back({{at, key_size}, {at + key_size, value_size}});
    at += key_size + value_size;
  }
  return records;
}

bool Sample::is_full() const {
  return list_.memory_bytes() >=
         (starts_.size() < kLeastUnits ? budget_bytes_ : std::min(kUsualSampleBytes, budget_bytes_));
}

void Sample::add(const Batch& batch) {
  for (const Record& record : batch.records) input_weight += weight_of(record);
  for (size_t i = 0; i < batch.records.size() && !is_full(); ++i) {
    if (weight_of(batch.records[i]) > budget_bytes_) continue;
    if (starts_.empty() || cuts_->allows(batch.records, i)) {
      starts_.push_back(list_.size());
      unit_start_bytes_ = list_.memory_bytes();
    }
    if (list_.memory_bytes() - unit_start_bytes_ < most_bytes_of_unit(starts_.size()))
      list_.add(batch.records[i]);
  }
  cuts_->pass(batch.records);
}

std::vector<Unit> Sample::units_of(std::span<const Record> records) const {
  std::vector<Unit> units;
  for (size_t i = 0; i < starts_.size(); ++i) {
    const size_t end = i + 1 < starts_.size() ? starts_[i + 1] : records.size();
    units.push_back(records.subspan(starts_[i], end - starts_[i]));
  }
  return units;
}

Sample sample_splits(const InputFormat& format, std::span<const NumberedSplit> splits, size_t budget_bytes) {
  // The first few give a little each, since a job often reads files of several kinds.
  constexpr size_t kFirstSplits = 4;
  constexpr size_t kRecordsOfFirstSplit = 64;
  constexpr size_t kMostSplits = 256;
  Sample sample(format.open(splits[0].split)->schema(), make_cut_rule({}, Role::kMapper, {}), budget_bytes);
  const auto add = [&](size_t index, size_t most_records) {
    const std::unique_ptr<SplitReader> reader = format.open(splits[index].split);
    if (reader->schema() != sample.schema()) return;
    for (Batch batch; most_records > 0 && !sample.is_full() && !(batch = reader->read()).empty();) {
      batch = batch.first(std::min(most_records, batch.records.size()));
      most_records -= batch.records.size();
      sample.add(batch);
    }
  };
  const size_t first = std::min(kFirstSplits, splits.size());
  for (size_t i = 1; i < first; ++i) add(i * (splits.size() - 1) / (first - 1), kRecordsOfFirstSplit);
  for (size_t i = 0; i < std::min(kMostSplits, splits.size()) && !sample.is_full(); ++i) add(i, SIZE_MAX);
  sample.input_weight = std::max(sample.input_weight, total_length(splits));
  return sample;
}

}  // namespace pipes
