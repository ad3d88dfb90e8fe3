#include "spread/cuts.h"

#include <fmt/core.h>

#include <array>

#include "base/text.h"
#include "conf/keys.h"
#include "order/key_fields.h"
#include "record/compare.h"

namespace pipes {
namespace {

class AnyRecord final : public CutRule {
  bool separates(std::string_view, std::string_view) override { return true; }
};

// The job's order, but by its first field alone.
std::unique_ptr<KeyOrder> first_field_order(Configuration conf, Type type) {
  if (type != Type::kText) return make_key_order(conf, type);
  KeyRange range;
  if (make_key_order(conf, type)->settings().contains(keys.comparator_options.name))
    range = parse_key_ranges(conf, keys.comparator_options)[0];
  else if (!conf.has(keys.key_field_separator))
    conf.set(keys.key_field_separator, conf.get_raw(keys.stream_map.output.separator));
  const uint32_t last_byte = range.last_field == range.first_field ? range.last_byte : 0;
  conf.set(keys.comparator_options, fmt::format("-k{0}.{1},{0}.{2}{3}", range.first_field, range.first_byte,
                                                last_byte, range.is_numeric ? "n" : ""));
  return make_key_field_order(conf, type);
}

class KeyChanges final : public CutRule {
 public:
  KeyChanges(const Configuration& conf, Type type) : order_(first_field_order(conf, type)) {
    // Among so many reducers, keys part whenever their hashes differ. Split points go by the whole key.
    if (!partitioner_settings(conf).contains(keys.split_points_path.name))
      partitioner_ = make_partitioner(conf, type, INT32_MAX);
  }

 private:
  bool separates(std::string_view key, std::string_view next_key) override {
    if (same_view(key, next_key) || same_bytes(key, next_key)) return false;
    sort_keys_.clear();
    order_->append_sort_key(key, sort_keys_);
    const size_t size = sort_keys_.size();
    order_->append_sort_key(next_key, sort_keys_);
    if (sort_keys_.view().substr(0, size) == sort_keys_.view().substr(size)) return false;
    std::array<uint32_t, 2> partitions = {0, 1};
    if (partitioner_) partitioner_->partition(std::array{Record{key}, Record{next_key}}, partitions);
    return partitions[0] != partitions[1];
  }

  const std::unique_ptr<KeyOrder> order_;
  std::unique_ptr<Partitioner> partitioner_;
  Buffer sort_keys_;
};

}  // namespace

std::unique_ptr<CutRule> make_cut_rule(const Configuration& conf, Role role, Type key_type) {
  if (role == Role::kMapper) return std::make_unique<AnyRecord>();
  return std::make_unique<KeyChanges>(conf, key_type);
}

}  // namespace pipes
