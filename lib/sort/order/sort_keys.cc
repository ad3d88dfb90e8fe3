#include "order/sort_keys.h"

namespace pipes {
namespace {

class Unwrapper final : public RecordSource {
 public:
  explicit Unwrapper(std::unique_ptr<RecordSource> source) : source_(std::move(source)) {}

  Schema schema() const override { return source_->schema(); }

  Batch read() override {
    const std::span<const Record> wrapped = source_->read().records;
    records_.resize(std::max(records_.size(), wrapped.size()));
    Record* out = records_.data();
    for (const Record& record : wrapped) *out++ = unwrap(record);
    return {{records_.data(), out}};
  }

 private:
  std::unique_ptr<RecordSource> source_;
  std::vector<Record> records_;
};

}  // namespace

Batch SortKeyWrapper::wrap(const Batch& batch) {
  if (order_.is_bytewise()) return batch;
  bytes_.clear();
  ends_.resize(batch.records.size());
  for (size_t i = 0; i < ends_.size(); ++i) {
    const auto [key, value] = batch.records[i];
    order_.append_sort_key(key, bytes_);
    ends_[i].first = bytes_.size();
    char* const out = bytes_.room(kMaxVintBytes + key.size() + value.size());
    bytes_.end_at(copy_padded(copy_padded(put_vint(out, static_cast<int64_t>(key.size())), key), value));
    ends_[i].second = bytes_.size();
  }
  records_.resize(ends_.size());
  const char* const bytes = bytes_.data();
  size_t start = 0;
  for (size_t i = 0; i < ends_.size(); start = ends_[i++].second) {
    records_[i] = {{bytes + start, bytes + ends_[i].first},
                   {bytes + ends_[i].first, bytes + ends_[i].second}};
  }
  return {records_, batch.partitions};
}

std::unique_ptr<RecordSource> unwrap_sort_keys(std::unique_ptr<RecordSource> source, const KeyOrder& order) {
  if (order.is_bytewise()) return source;
  return std::make_unique<Unwrapper>(std::move(source));
}

size_t OrderCheck::first_out_of_order(const Batch& batch) {
  if (batch.empty()) return 0;
  const std::span<const Record> records = wrapper_.wrap(batch).records;
  std::string_view last = last_key_.view();
  for (size_t i = 0; i < records.size(); last = records[i++].key) {
    const uint32_t partition = batch.partitions.empty() ? 0 : batch.partitions[i];
    if (partition == last_partition_ && records[i].key < last) return i;
    last_partition_ = partition;
  }
  last_key_.clear();
  last_key_.append(last);
  return records.size();
}

}  // namespace pipes
