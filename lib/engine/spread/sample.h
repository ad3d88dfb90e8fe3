#pragma once

#include <memory>
#include <string>
#include <vector>

#include "format/input_format.h"
#include "spread/cuts.h"

namespace pipes {

// Input of less weight than this is neither tested nor spread.
inline constexpr uint64_t kTinyInputBytes = 32 << 10;

// Copies of a few records.
class RecordList {
 public:
  void add(const Record& record);

  // Valid until the next add().
  std::vector<Record> records() const;
  size_t size() const { return sizes_.size(); }

  // With that of records().
  size_t memory_bytes() const { return padded_.size() + size() * (sizeof sizes_[0] + sizeof(Record)); }

 private:
  std::string padded_ = std::string(kPaddingBytes, '\0');
  std::vector<std::pair<uint32_t, uint32_t>> sizes_;
};

// The records between two places where the input may be cut: one for a mapper, a key's or more for a reducer.
using Unit = std::span<const Record>;

// The first units of a program's input. Of a long unit it keeps only the start.
class Sample {
 public:
  // Enough to show a top ten.
  static constexpr size_t kLeastUnits = 32;

  Sample(Schema schema, std::unique_ptr<CutRule> cuts, size_t budget_bytes)
      : schema_(schema), cuts_(std::move(cuts)), budget_bytes_(budget_bytes) {}

  void add(const Batch& batch);
  bool is_full() const;

  // `records` must be those of list().
  std::vector<Unit> units_of(std::span<const Record> records) const;
  const RecordList& list() const { return list_; }
  size_t unit_count() const { return starts_.size(); }
  Schema schema() const { return schema_; }

  // Of all the input, as far as it is known.
  uint64_t input_weight = 0;

 private:
  Schema schema_;
  std::unique_ptr<CutRule> cuts_;
  size_t budget_bytes_;
  RecordList list_;
  std::vector<size_t> starts_;
  size_t unit_start_bytes_ = 0;
};

// From the starts of splits all over the input. `splits` must not be empty.
Sample sample_splits(const InputFormat& format, std::span<const NumberedSplit> splits, size_t budget_bytes);

}  // namespace pipes
