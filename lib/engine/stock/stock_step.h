// What the stock classes share. Each has a row in stock.cc, where the small ones are defined too.
#pragma once

#include <memory>
#include <string>

#include "conf/configuration.h"
#include "record/batch_builder.h"
#include "task/step.h"

namespace pipes {

// A step that needs nothing from its attempt.
class StockStep : public Step {
 public:
  virtual void transform(RecordSource& input, RecordSink& output) const = 0;

  void run(Attempt& /*attempt*/, RecordSource& input, RecordSink& output) const final {
    transform(input, output);
  }
};

std::unique_ptr<Step> make_regex_mapper(const Configuration& conf, Role role);
std::unique_ptr<Step> make_field_selection(const Configuration& conf, Role role);
std::unique_ptr<Step> make_aggregate_reducer(const Configuration& conf, Role role);
std::unique_ptr<Step> make_aggregate_combiner(const Configuration& conf, Role role);

// Throws UsageError unless the types are the same. `what` is such as "LongSumReducer's values".
void require_type(std::string_view what, Type expected, Type type);

// The content of LongWritable(1).
inline constexpr std::string_view kLongOne("\0\0\0\0\0\0\0\1", 8);

// Copies records, and passes them on in batches. Call flush() after the last.
class Emitter {
 public:
  explicit Emitter(RecordSink& sink) : sink_(sink) {}

  void emit(std::string_view key, std::string_view value) {
    batch_.add(key, value);
    if (batch_.full()) flush();
  }
  void flush() { batch_.flush_to(sink_); }

 private:
  RecordSink& sink_;
  BatchBuilder batch_;
};

template <typename Visit>
void for_each_record(RecordSource& source, Visit visit) {
  for (Batch batch; !(batch = source.read()).empty();) {
    for (const Record& record : batch.records) visit(record);
  }
}

// For each run of identical keys calls begin(key), add(value) for each of its records, and end(key).
template <typename Begin, typename Add, typename End>
void for_each_group(RecordSource& source, Begin begin, Add add, End end) {
  std::string key;
  bool in_group = false;
  for_each_record(source, [&](const Record& record) {
    if (!in_group || record.key != key) {
      if (in_group) end(key);
      in_group = true;
      begin(key = record.key);
    }
    add(record.value);
  });
  if (in_group) end(key);
}

}  // namespace pipes
