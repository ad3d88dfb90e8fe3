#include "record/batch_builder.h"

namespace pipes {

Batch BatchBuilder::take() {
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

void BatchBuilder::flush_to(RecordSink& sink) {
  if (const Batch batch = take(); !batch.empty()) sink.write(batch);
}

}  // namespace pipes
