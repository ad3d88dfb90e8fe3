#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "conf/configuration.h"
#include "record/record.h"

namespace pipes {

// An order of keys, given as an encoding: each key is turned once into a *sort key*, and sort keys compare as
// unsigned bytes, a prefix first. Tied keys have the same sort key. Any thread may call it.
class KeyOrder {
 public:
  virtual ~KeyOrder() = default;

  // Whether each key is its own sort key, so that nothing needs encoding.
  virtual bool is_bytewise() const { return false; }

  // Appends the sort key of `key`, which is padded as a record's is.
  virtual void append_sort_key(std::string_view key, Buffer& out) const = 0;

  // The settings that give this order, which travel with sorted records. None for the type's own order.
  virtual Configuration::Entries settings() const { return {}; }
};

// The order that mapreduce.job.output.key.comparator.class and its options give to keys of `type`.
// Throws UsageError for an unknown class, bad options, or a class that cannot compare the type.
std::unique_ptr<KeyOrder> make_key_order(const Configuration& conf, Type type);

// The order of the type's own comparator.
std::unique_ptr<KeyOrder> make_natural_order(Type type);

// The part of those checks that needs no type, so that a job can be refused before a task starts.
// It also checks the grouping comparator, and warns of options without their class.
void check_key_order(const Configuration& conf);

std::vector<std::string_view> comparator_class_names();

inline constexpr std::string_view kKeyFieldComparator =
    "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator";

// Hadoop's KeyFieldBasedComparator.
std::unique_ptr<KeyOrder> make_key_field_order(const Configuration& conf, Type type);

}  // namespace pipes
