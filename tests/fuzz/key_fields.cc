// The input is options, a separator and a key, a line each. Options are refused or used, and what lies in a
// key's padding changes neither its sort key nor its partition.
#include "order/key_fields.h"

#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "conf/keys.h"
#include "order/key_order.h"
#include "order/partitioner.h"

namespace {

std::pair<std::string, uint32_t> place(const pipes::Configuration& conf, std::string_view key, char padding) {
  const std::string padded = std::string(key).append(pipes::kPaddingBytes, padding);
  const pipes::Record record{{padded.data(), key.size()}, {}};
  pipes::Buffer sort_key;
  pipes::make_key_order(conf, pipes::Type::kText)->append_sort_key(record.key, sort_key);
  uint32_t partition = 0;
  pipes::make_partitioner(conf, pipes::Type::kText, 1009)->partition({&record, 1}, {&partition, 1});
  return {std::string(sort_key.view()), partition};
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::vector<std::string_view> lines = pipes::split({reinterpret_cast<const char*>(data), size}, "\n");
  lines.resize(3, "");
  pipes::Configuration conf;
  conf.set(pipes::keys.comparator, pipes::kKeyFieldComparator);
  conf.set(pipes::keys.comparator_options, lines[0]);
  conf.set("mapred.partitioner.class", "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner");
  conf.set("mapreduce.partition.keypartitioner.options", lines[0]);
  conf.set(pipes::keys.key_field_separator, lines[1]);
  try {
    if (place(conf, lines[2], '5') != place(conf, lines[2], '\0')) std::abort();
  } catch (const pipes::UsageError&) {
    return 0;
  }
  return 0;
}
