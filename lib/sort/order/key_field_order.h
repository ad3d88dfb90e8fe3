#pragma once

#include "order/key_order.h"

namespace pipes {

inline constexpr std::string_view kKeyFieldComparator =
    "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator";

// Hadoop's KeyFieldBasedComparator.
std::unique_ptr<KeyOrder> make_key_field_order(const Configuration& conf, Type type);

}  // namespace pipes
