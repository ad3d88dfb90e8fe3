#pragma once

#include <memory>

#include "conf/resources.h"
#include "shuffle/sorter.h"

namespace pipes {

// A stable sort in the key order of `conf`, which spills beyond a small budget.
class SortedRecords final : public RecordSink {
 public:
  SortedRecords(const Configuration& conf, Schema schema)
      : shuffle_(conf, schema, 1, ShuffleLimits(kBudgetBytes, 1, false, Resources(conf).temporary_folder)),
        sorter_(shuffle_, shuffle_.store()) {}

  void write(const Batch& batch) override { sorter_.write({batch.records}); }

  void finish() override {
    sorter_.finish();
    shuffle_.add(0, sorter_.take_runs());
    shuffle_.end_sorting();
  }

  // After finish(), any number of times. This must outlive the result.
  std::unique_ptr<RecordSource> open() const { return shuffle_.open(0); }

 private:
  static constexpr uint64_t kBudgetBytes = 32 << 20;

  Shuffle shuffle_;
  Sorter sorter_;
};

}  // namespace pipes
