#include "segment/gather.h"

#include "base/text.h"
#include "conf/keys.h"
#include "order/key_fields.h"
#include "shuffle/sorter.h"

namespace pipes {
namespace {

// Passes on the batches of a source, each through a function.
class Filter final : public RecordSource {
 public:
  Filter(RecordSource& source, std::function<Batch(const Batch&)> filter)
      : source_(source), filter_(std::move(filter)) {}

  Schema schema() const override { return source_.schema(); }
  Batch read() override { return filter_(source_.read()); }

 private:
  RecordSource& source_;
  const std::function<Batch(const Batch&)> filter_;
};

// Text may be sorted as a whole, or partition by partition as pipes-sort --text writes it.
class SortedText final : public RecordSource {
 public:
  SortedText(Segments& segments, const Configuration& conf)
      : segments_(segments),
        shuffle_(conf, {}, partitions_of(conf), {0, 1, false, ""}),
        check_(shuffle_.order()) {}

  Schema schema() const override { return {}; }

  Batch read() override {
    const Batch batch = shuffle_.partition(segments_.records().read(), partitions_);
    const size_t index = check_.first_out_of_order(batch);
    if (index < batch.records.size()) {
      throw PermanentError(
          "{} is not sorted: the key \"{}\" on line {} is less than the one before it. Pass it through "
          "pipes-sort",
          segments_.name(), excerpt(batch.records[index].key), lines_ + index + 1);
    }
    lines_ += index;
    return batch;
  }

 private:
  Segments& segments_;
  const Shuffle shuffle_;
  OrderCheck check_;
  std::vector<uint32_t> partitions_;
  uint64_t lines_ = 0;
};

// The key-field separator may have been given for the comparator alone, in one stage and not in another.
void check_placement(const Segments& segments, const Configuration& conf) {
  const SegmentHeader& header = segments.header();
  if (!header.order || !header.partitioner || header.partitions < 2) return;
  Configuration::Entries wanted = partitioner_settings(conf);
  if (!header.partitioner->contains(keys.key_field_separator.name) &&
      conf.get(keys.key_field_separator) == "\t")
    wanted.erase(std::string(keys.key_field_separator.name));
  if (*header.partitioner == wanted) return;
  throw PermanentError(
      "the records of {} were placed by another partitioner; give each stage the same settings",
      segments.name());
}

bool is_sorted_for(const SegmentHeader& header, const Configuration& conf) {
  return header.order && header.partitions == partitions_of(conf) &&
         header.order == make_key_order(conf, header.schema.key)->settings();
}

}  // namespace

// Records that a partitioner has placed cannot be placed again without changing the result.
std::unique_ptr<RecordSource> open_unsorted(Segments& segments, uint32_t partitions) {
  return std::make_unique<Filter>(segments.records(), [&segments, partitions](const Batch& batch) {
    const uint32_t had = segments.header().partitions;
    if (had > 1 && had != partitions && !batch.partitions.empty()) {
      throw PermanentError(
          "the records of {} are already in {} partitions, not {}; give each stage the same --reduces",
          segments.name(), had, partitions);
    }
    return had > 1 ? batch : Batch{batch.records};
  });
}

uint32_t partitions_of(const Configuration& conf) { return std::max<int64_t>(conf.get(keys.reduces), 1); }

std::unique_ptr<Shuffle> make_empty_shuffle(const Configuration& conf) {
  return std::make_unique<Shuffle>(conf, Schema(), partitions_of(conf), ShuffleLimits(0, 1, false, ""));
}

void adopt_settings(const SegmentHeader& header, Configuration& conf) {
  if (!conf.has(keys.reduces)) conf.set(keys.reduces, std::max(header.partitions, 1U));
  for (const auto& [class_key, settings] :
       {std::pair(&keys.partitioner, header.partitioner),
        std::pair(&keys.comparator, header.order ? header.order : header.comparator)}) {
    if (!settings || conf.has(*class_key)) continue;
    for (const auto& [key, value] : *settings) {
      if (!conf.has(key)) conf.set(key, value);
    }
  }
}

std::unique_ptr<RecordSource> open_sorted(Segments& segments, const Configuration& conf) {
  if (segments.is_text()) return std::make_unique<SortedText>(segments, conf);
  const SegmentHeader& header = segments.header();
  if (!header.order) throw PermanentError("{} is not sorted. Pass it through pipes-sort", segments.name());
  if (header.partitions != partitions_of(conf)) {
    throw PermanentError("{} is sorted into {}, not {}; give each stage the same --reduces", segments.name(),
                         count_of(header.partitions, "partition"), partitions_of(conf));
  }
  if (!is_sorted_for(header, conf)) {
    throw PermanentError(
        "{} is sorted in another order than the comparator's; give pipes-sort the same settings",
        segments.name());
  }
  return std::make_unique<Filter>(segments.records(), std::identity());
}

bool check_segment(const Segments& segments, const Configuration& conf, Schema schema) {
  const SegmentHeader& header = segments.header();
  if (header.schema != schema) {
    throw PermanentError("{} has {} keys and {} values, unlike the records before it", segments.name(),
                         class_name_of(header.schema.key), class_name_of(header.schema.value));
  }
  check_placement(segments, conf);
  return is_sorted_for(header, conf);
}

std::unique_ptr<Shuffle> gather(Segments& segments, const Configuration& conf, ShuffleLimits limits,
                                bool must_be_sorted) {
  auto shuffle =
      std::make_unique<Shuffle>(conf, segments.header().schema, partitions_of(conf), std::move(limits));
  Sorter sorter(*shuffle, shuffle->store());
  do {
    if (check_segment(segments, conf, shuffle->schema())) {
      sorter.add_sorted(segments.records());
    } else {
      copy_records(
          *(must_be_sorted ? open_sorted(segments, conf) : open_unsorted(segments, shuffle->partitions())),
          sorter);
    }
  } while (segments.next());
  sorter.finish();
  shuffle->add(0, sorter.take_runs());
  shuffle->end_sorting();
  return shuffle;
}

}  // namespace pipes
