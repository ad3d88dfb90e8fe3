#pragma once

#include "record/block.h"

namespace pipes {

// Packs sorted records into blocks whose bytes depend on the records alone.
//
// A BlockWriter finds repeats only among the views of one batch, and so by how the records were cut into
// runs, which --jobs and --memory decide. This finds them by their bytes.
class SteadyPacker final : public RecordSink {
 public:
  // `writer` must outlive it, and is finished with it.
  explicit SteadyPacker(BlockWriter& writer) : writer_(writer) {}

  // Batches must have partitions.
  void write(const Batch& batch) override;
  void finish() override;

 private:
  void pack_held();
  void copy_held();

  BlockWriter& writer_;

  // The latest record, which is held back while copies of it may follow.
  Record held_;
  uint32_t partition_ = 0;
  uint32_t copies_ = 0;
  bool repeats_key_ = false;
  Buffer bytes_;  // Of that record, between batches.
};

}  // namespace pipes
