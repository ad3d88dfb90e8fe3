#include "steady_packer.h"

#include "record/compare.h"

namespace pipes {

void SteadyPacker::write(const Batch& batch) {
  for (size_t i = 0; i < batch.records.size(); ++i) {
    const Record& record = batch.records[i];
    const bool repeats_key =
        copies_ > 0 && batch.partitions[i] == partition_ && same_bytes(record.key, held_.key);
    if (repeats_key && copies_ < UINT32_MAX && same_bytes(record.value, held_.value)) {
      ++copies_;
      continue;
    }
    pack_held();
    held_ = record;
    partition_ = batch.partitions[i];
    copies_ = 1;
    repeats_key_ = repeats_key;
    // Holding a large record would take a copy of it.
    if (record.key.size() + record.value.size() > Buffer::kLargeBytes / 2) pack_held();
  }
  if (copies_ > 0 && held_.key.data() != bytes_.data()) copy_held();
}

void SteadyPacker::finish() {
  pack_held();
  writer_.finish();
}

void SteadyPacker::pack_held() {
  if (copies_ == 0) return;
  writer_.set_partition(partition_);
  writer_.add(held_, copies_, repeats_key_);
  copies_ = 0;
}

void SteadyPacker::copy_held() {
  bytes_.clear();
  bytes_.append(held_.key);
  bytes_.append(held_.value);
  held_ = {bytes_.view().substr(0, held_.key.size()), bytes_.view().substr(held_.key.size())};
}

}  // namespace pipes
