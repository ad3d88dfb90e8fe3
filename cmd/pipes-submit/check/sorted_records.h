#pragma once

#include <memory>

#include "shuffle/sorter.h"

namespace pipes {

// A stable sort in the key order of `conf`. Once it is finished it holds little memory, and the rest is on
// disk.
class SortedRecords final : public RecordSink {
 public:
  SortedRecords(const Configuration& conf, Schema schema, ShuffleLimits limits)
      : shuffle_(conf, schema, 1, mostly_on_disk(std::move(limits))), sorter_(shuffle_, shuffle_.store()) {}

  void write(const Batch& batch) override { sorter_.write({batch.records}); }

  void finish() override {
    sorter_.finish();
    shuffle_.add(0, sorter_.take_runs());
    shuffle_.end_sorting();
  }

  // After finish(), any number of times. This must outlive the result.
  std::unique_ptr<RecordSource> open() const { return shuffle_.open(0); }

 private:
  static ShuffleLimits mostly_on_disk(ShuffleLimits limits) {
    limits.run_bytes /= 8;
    return limits;
  }

  Shuffle shuffle_;
  Sorter sorter_;
};

}  // namespace pipes
