#pragma once

#include <string_view>
#include <vector>

#include "record/record.h"

namespace pipes {

// Makes a batch out of copies, for records that do not already lie in a padded buffer.
class BatchBuilder {
 public:
  void add(std::string_view key, std::string_view value) {
    bytes_.append(key);
    bytes_.append(value);
    sizes_.emplace_back(key.size(), value.size());
  }

  // Whether it is time to pass the batch on.
  bool full() const { return sizes_.size() >= kBatchRecords || bytes_.size() >= (size_t{256} << 10); }

  // What was added since the last take(). Valid until the next add() or take().
  Batch take() {
    records_.clear();
    const char* at = bytes_.data();
    for (const auto& [key_size, value_size] : sizes_) {
      records_.push_back({{at, key_size}, {at + key_size, value_size}});
      at += key_size + value_size;
    }
    sizes_.clear();
    bytes_.clear();
    return {records_};
  }

  // take(), written to `sink` unless it is empty.
  void flush_to(RecordSink& sink) {
    if (const Batch batch = take(); !batch.empty()) sink.write(batch);
  }

 private:
  Buffer bytes_;
  std::vector<std::pair<size_t, size_t>> sizes_;
  std::vector<Record> records_;
};

}  // namespace pipes
