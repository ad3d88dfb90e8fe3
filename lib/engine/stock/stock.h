// Hadoop's own mapper and reducer classes, run natively.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "conf/configuration.h"
#include "task/step.h"

namespace pipes {

inline constexpr std::string_view kIdentityMapper = "org.apache.hadoop.mapred.lib.IdentityMapper";
inline constexpr std::string_view kIdentityReducer = "org.apache.hadoop.mapred.lib.IdentityReducer";
inline constexpr std::string_view kAggregateReducer =
    "org.apache.hadoop.mapred.lib.aggregate.ValueAggregatorReducer";
inline constexpr std::string_view kAggregateCombiner =
    "org.apache.hadoop.mapred.lib.aggregate.ValueAggregatorCombiner";

// Throws UsageError for bad settings, or unless `name` is a class that can play `role`.
std::unique_ptr<Step> make_stock_step(std::string_view name, Role role, const Configuration& conf);

std::vector<std::string_view> stock_class_names();

}  // namespace pipes
