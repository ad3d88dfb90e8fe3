#pragma once

#include <functional>
#include <memory>
#include <string>

#include "conf/configuration.h"
#include "order/key_order.h"
#include "order/partitioner.h"
#include "task/step.h"

namespace pipes {

// What a record counts for when work is shared out.
inline uint64_t weight_of(const Record& record) { return record.key.size() + record.value.size() + 1; }

// Where a program's input may be cut, so that another process gets the rest. One thread may use it at a time.
class CutRule {
 public:
  virtual ~CutRule() = default;

  // Whether a piece may start at records[index]. Batches must be given in order, with pass() after each.
  bool allows(std::span<const Record> records, size_t index) {
    if (index == 0 && !has_last_key_) return false;
    return separates(index == 0 ? last_key_.view() : records[index - 1].key, records[index].key);
  }

  void pass(std::span<const Record> records) {
    if (records.empty()) return;
    last_key_.clear();
    last_key_.append(records.back().key);
    has_last_key_ = true;
  }

 private:
  virtual bool separates(std::string_view key, std::string_view next_key) = 0;

  Buffer last_key_;
  bool has_last_key_ = false;
};

// A mapper's input may be cut anywhere. Reducers often group by less than the whole key, so sorted input is
// cut only where the first field that the comparator orders by and the partitioner's part both change.
std::unique_ptr<CutRule> make_cut_rule(const Configuration& conf, Role role, Type key_type);

}  // namespace pipes
