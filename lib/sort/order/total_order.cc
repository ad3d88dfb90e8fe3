#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "conf/keys.h"
#include "format/sequence_file.h"
#include "order/key_order.h"
#include "order/partitioner.h"
#include "storage/cache_entries.h"

namespace pipes {
namespace {

std::string_view sort_key(const KeyOrder& order, std::string_view key, Buffer& storage) {
  storage.clear();
  order.append_sort_key(key, storage);
  return storage.view();
}

class TotalOrderPartitioner final : public Partitioner {
 public:
  explicit TotalOrderPartitioner(std::unique_ptr<KeyOrder> search_order) : order_(std::move(search_order)) {}

  void load(RecordSource& file, const KeyOrder& sort_order, size_t count) {
    Buffer storage;
    std::string previous;
    for (Batch batch; !(batch = file.read()).empty();) {
      for (const Record& record : batch.records) {
        if (points_.size() == count)
          throw Error("expected {}, one fewer than reducers, got more", count_of(count, "key"));
        const std::string_view sorted = sort_key(sort_order, record.key, storage);
        if (!points_.empty() && sorted <= previous)
          throw Error("key {} is not above the one before it", points_.size() + 1);
        previous = sorted;
        points_.emplace_back(sort_key(*order_, record.key, storage));
      }
    }
    if (points_.size() != count) {
      throw Error("expected {}, one fewer than reducers, got {}", count_of(count, "key"), points_.size());
    }
    if (!std::ranges::is_sorted(points_))
      throw Error("they rise only by the comparator; set {}=false", keys.natural_order.name);
  }

  void partition(std::span<const Record> records, std::span<uint32_t> partitions) const override {
    const bool is_bytewise = order_->is_bytewise();
    Buffer storage;
    for (size_t i = 0; i < records.size(); ++i) {
      const std::string_view key = is_bytewise ? records[i].key : sort_key(*order_, records[i].key, storage);
      partitions[i] =
          static_cast<uint32_t>(std::upper_bound(points_.begin(), points_.end(), key) - points_.begin());
    }
  }

 private:
  const std::unique_ptr<KeyOrder> order_;
  std::vector<std::string> points_;  // As sort keys of order_.
};

}  // namespace

std::unique_ptr<Partitioner> make_total_order_partitioner(const Configuration& conf, Type type,
                                                          uint32_t reduces) {
  const std::unique_ptr<KeyOrder> sort_order = make_key_order(conf, type);
  const bool is_natural = is_byte_string(type) && conf.get(keys.natural_order);
  auto partitioner = std::make_unique<TotalOrderPartitioner>(is_natural ? make_natural_order(type)
                                                                        : make_key_order(conf, type));
  const std::string path = path_of_split_points(conf);
  try {
    const std::unique_ptr<RecordSource> file = read_sequence_file(path, conf);
    if (const Type stored = file->schema().key; stored != type) {
      throw Error("they are {}, but the map's keys are {}", class_name_of(stored), class_name_of(type));
    }
    partitioner->load(*file, *sort_order, reduces - 1);
  } catch (const Error& error) {
    throw UsageError("cannot use the split points in {}: {}", printable(path), error.what());
  }
  return partitioner;
}

std::string path_of_split_points(const Configuration& conf) {
  std::string path = conf.get(keys.split_points_path);
  for (const CacheEntry& entry : cache_entries(conf)) {
    if (!entry.is_archive && (path == entry.name || path == "./" + entry.name)) return entry.path;
  }
  return path;
}

}  // namespace pipes
