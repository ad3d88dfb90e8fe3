#pragma once

#include <utility>

#include "record/compare.h"
#include "record/record.h"

namespace pipes {

// Finds where groups start in sorted records. As in Hadoop, a group is a run of identical keys.
class GroupFinder {
 public:
  // Calls `visit(record, starts_group)` for each record. Batches must be given in order.
  template <typename Visit>
  void walk(const Batch& batch, Visit visit) {
    if (batch.empty()) return;
    std::string_view key = last_key_.view();
    bool is_first = std::exchange(is_first_, false);
    for (const Record& record : batch.records) {
      visit(record, std::exchange(is_first, false) || !same_bytes(record.key, key));
      key = record.key;
    }
    last_key_.clear();
    last_key_.append(key);
  }

 private:
  Buffer last_key_;
  bool is_first_ = true;
};

}  // namespace pipes
