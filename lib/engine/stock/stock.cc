#include "stock/stock.h"

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"
#include "conf/class_table.h"
#include "stock/stock_step.h"
#include "wire/vint.h"

namespace pipes {
namespace {

class Identity final : public StockStep {
 public:
  Schema output_schema(Schema input) const override { return input; }
  void transform(RecordSource& input, RecordSink& output) const override { copy_records(input, output); }
};

// Swaps each key and value.
class InverseMapper final : public StockStep {
 public:
  Schema output_schema(Schema input) const override { return {input.value, input.key}; }

  void transform(RecordSource& input, RecordSink& output) const override {
    Emitter emitter(output);
    for_each_record(input, [&](const Record& record) { emitter.emit(record.value, record.key); });
    emitter.flush();
  }
};

// Each word of a value, with a count of 1.
class TokenCountMapper final : public StockStep {
 public:
  Schema output_schema(Schema input) const override {
    require_type("TokenCountMapper's input values", Type::kText, input.value);
    return {Type::kText, Type::kLong};
  }

  void transform(RecordSource& input, RecordSink& output) const override {
    Emitter emitter(output);
    std::string repaired;
    for_each_record(input, [&](const Record& record) {
      std::string_view rest = as_utf8(record.value, repaired);
      for (std::string_view word; !(word = take_word(rest)).empty();) emitter.emit(word, kLongOne);
    });
    emitter.flush();
  }
};

// The sum of each key's values, which wraps.
class LongSumReducer final : public StockStep {
 public:
  Schema output_schema(Schema input) const override {
    require_type("LongSumReducer's input values", Type::kLong, input.value);
    return input;
  }

  void transform(RecordSource& input, RecordSink& output) const override {
    Emitter emitter(output);
    uint64_t sum = 0;
    for_each_group(
        input, [&](std::string_view /*key*/) { sum = 0; },
        [&](std::string_view value) { sum += static_cast<uint64_t>(integer_of(Type::kLong, value)); },
        [&](std::string_view key) {
          char content[sizeof sum];
          emitter.emit(key, {content, put_big_endian(content, sum)});
        });
    emitter.flush();
  }
};

template <typename Class>
std::unique_ptr<Step> make(const Configuration& /*conf*/, Role /*role*/) {
  return std::make_unique<Class>();
}

enum Plays : uint8_t { kMaps = 1, kReduces = 2 };  // A reducer can be a combiner too.

struct StockClass {
  std::string_view name;
  int plays;
  std::unique_ptr<Step> (*make)(const Configuration&, Role);
};

constexpr StockClass kStockClasses[] = {
    {kIdentityMapper, kMaps, make<Identity>},
    {kIdentityReducer, kReduces, make<Identity>},
    {"org.apache.hadoop.mapred.lib.InverseMapper", kMaps, make<InverseMapper>},
    {"org.apache.hadoop.mapred.lib.TokenCountMapper", kMaps, make<TokenCountMapper>},
    {"org.apache.hadoop.mapred.lib.RegexMapper", kMaps, make_regex_mapper},
    {"org.apache.hadoop.mapred.lib.FieldSelectionMapReduce", kMaps | kReduces, make_field_selection},
    {"org.apache.hadoop.mapred.lib.LongSumReducer", kReduces, make<LongSumReducer>},
    {kAggregateReducer, kReduces, make_aggregate_reducer},
    {kAggregateCombiner, kReduces, make_aggregate_combiner},
};

}  // namespace

void require_type(std::string_view what, Type expected, Type type) {
  if (type != expected)
    throw UsageError("{} must be {}, not {}", what, class_name_of(expected), class_name_of(type));
}

std::unique_ptr<Step> make_stock_step(std::string_view name, Role role, const Configuration& conf) {
  const StockClass& row = find_class(kStockClasses, name_of(role), name);
  if ((row.plays & (role == Role::kMapper ? kMaps : kReduces)) == 0)
    throw UsageError("{} cannot be a {}", name, name_of(role));
  return row.make(conf, role);
}

std::vector<std::string_view> stock_class_names() { return class_names(kStockClasses); }

}  // namespace pipes
