// The sorter, the runs and the merge know one order: that of bytes. Under any other, each record travels
// wrapped, with its sort key as the key and its real key and value together as the value.
#pragma once

#include <memory>
#include <vector>

#include "order/key_order.h"
#include "wire/vint.h"

namespace pipes {

class SortKeyWrapper {
 public:
  // `order` must outlive it.
  explicit SortKeyWrapper(const KeyOrder& order) : order_(order) {}

  // Valid until the next call, and while `batch` is.
  Batch wrap(const Batch& batch);

 private:
  const KeyOrder& order_;
  Buffer bytes_;
  std::vector<std::pair<size_t, size_t>> ends_;
  std::vector<Record> records_;
};

// The real record in a wrapped one.
inline Record unwrap(const Record& wrapped) {
  const char* key = wrapped.value.data();
  const char* const end = key + wrapped.value.size();
  int64_t key_size = 0;
  get_vint(key, end, key_size);
  return {{key, key + key_size}, {key + key_size, end}};
}

// The real records of a source of wrapped ones.
std::unique_ptr<RecordSource> unwrap_sort_keys(std::unique_ptr<RecordSource> source, const KeyOrder& order);

// Finds records that are less than the one before them in the same partition.
class OrderCheck {
 public:
  explicit OrderCheck(const KeyOrder& order) : wrapper_(order) {}

  // The index of the first such record in `batch`, or else its size. Batches must be given in order.
  size_t first_out_of_order(const Batch& batch);

  // Forgets the last record.
  void restart() { last_key_.clear(); }

 private:
  SortKeyWrapper wrapper_;
  Buffer last_key_;
  uint32_t last_partition_ = 0;
};

}  // namespace pipes
