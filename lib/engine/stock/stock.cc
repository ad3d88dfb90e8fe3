#include "stock/stock.h"

#include "base/error.h"
#include "conf/class_table.h"
#include "stock/stock_step.h"

namespace pipes {
namespace {

enum Plays : uint8_t { kMaps = 1, kReduces = 2 };  // A reducer can be a combiner too.

struct StockClass {
  std::string_view name;
  int plays;
  std::unique_ptr<Step> (*make)(const Configuration&, Role);
};

constexpr StockClass kStockClasses[] = {
    {kIdentityMapper, kMaps, make_identity},
    {kIdentityReducer, kReduces, make_identity},
    {"org.apache.hadoop.mapred.lib.InverseMapper", kMaps, make_inverse_mapper},
    {"org.apache.hadoop.mapred.lib.TokenCountMapper", kMaps, make_token_count_mapper},
    {"org.apache.hadoop.mapred.lib.RegexMapper", kMaps, make_regex_mapper},
    {"org.apache.hadoop.mapred.lib.FieldSelectionMapReduce", kMaps | kReduces, make_field_selection},
    {"org.apache.hadoop.mapred.lib.LongSumReducer", kReduces, make_long_sum_reducer},
    {kAggregateReducer, kReduces, make_aggregate_reducer},
    {kAggregateCombiner, kReduces, make_aggregate_combiner},
};

}  // namespace

void require_type(std::string_view what, Type expected, Type type) {
  if (type != expected)
    throw UsageError("{} must be {}, not {}", what, class_name_of(expected), class_name_of(type));
}

std::unique_ptr<Step> make_stock_step(std::string_view name, Role role, const Configuration& conf) {
  const char* const kind = role == Role::kMapper     ? "mapper"
                           : role == Role::kCombiner ? "combiner"
                                                     : "reducer";
  const StockClass& row = find_class(kStockClasses, kind, name);
  if ((row.plays & (role == Role::kMapper ? kMaps : kReduces)) == 0)
    throw UsageError("{} cannot be a {}", name, kind);
  return row.make(conf, role);
}

std::vector<std::string_view> stock_class_names() { return class_names(kStockClasses); }

}  // namespace pipes
