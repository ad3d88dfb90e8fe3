#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"
#include "record/java_hash.h"
#include "recording/conversation.h"
#include "recording/event_format.h"
#include "report/report.h"

namespace pipes {
namespace {

struct Amount {
  void add(size_t its_bytes) {
    ++count;
    bytes += its_bytes;
  }

  uint64_t count = 0;
  uint64_t bytes = 0;
};

struct Traffic {
  std::string_view direction;
  std::string_view type;
  Amount amount;
};

struct Silence {
  int64_t start_us;
  int64_t length_us;
  std::string after;  // "up STATUS"
};

// Counts keys in bounded memory, as Misra and Gries do: when it is full, every count drops by the median.
class HotKeys {
 public:
  void add(std::string_view key) {
    const auto [entry, is_new] = counts_.try_emplace(scratch_.assign(key), 0);
    ++entry->second;
    if (is_new && (bytes_ += weight_of(key)) > kMaxBytes) forget_the_rarer_half();
  }

  // The keys with their counts, the hottest first.
  std::vector<std::pair<std::string_view, uint64_t>> hottest(size_t top) const {
    std::vector<std::pair<std::string_view, uint64_t>> all(counts_.begin(), counts_.end());
    const auto last = all.begin() + std::min(top, all.size());
    std::partial_sort(all.begin(), last, all.end(), [](const auto& a, const auto& b) {
      return std::tie(b.second, a.first) < std::tie(a.second, b.first);
    });
    return {all.begin(), last};
  }

  // How far a count may be too low.
  uint64_t error() const { return error_; }

 private:
  static constexpr size_t kMaxBytes = size_t{64} << 20;
  static size_t weight_of(std::string_view key) { return key.size() + 80; }

  void forget_the_rarer_half() {
    std::vector<uint64_t> counts;
    counts.reserve(counts_.size());
    for (const auto& entry : counts_) counts.push_back(entry.second);
    const auto middle = counts.begin() + counts.size() / 2;
    std::nth_element(counts.begin(), middle, counts.end());
    error_ += *middle;
    std::erase_if(counts_, [&](const auto& entry) { return entry.second <= *middle; });
    bytes_ = 0;
    for (auto& [key, count] : counts_) {
      count -= *middle;
      bytes_ += weight_of(key);
    }
  }

  std::unordered_map<std::string, uint64_t> counts_;
  std::string scratch_;
  size_t bytes_ = 0;
  uint64_t error_ = 0;
};

class Stats {
 public:
  Stats(Conversation& conversation, size_t top)
      : counters(conversation.recording().header), facts_(conversation.facts()), top_(top) {
    if (facts_.role == Role::kMapper) start_map(parse_integer(facts_.setting(keys.reduces)).value_or(0));
    while (const WireEvent* event = conversation.next()) {
      see_time(*event);
      if (event->kind == WireEvent::kEnd) break;
      see_traffic(*event);
      counters.see(*event);
      see_record(*event);
    }
  }

  // The records of the largest partition, over the mean. There must be a partition.
  double skew() const {
    double largest = 0;
    double total = 0;
    for (const auto& [partition, amount] : partitions) {
      largest = std::max(largest, static_cast<double>(amount.count));
      total += static_cast<double>(amount.count);
    }
    return largest * static_cast<double>(reducers) / total;
  }

  std::map<std::tuple<Channel, WireEvent::Kind, Code>, Traffic> traffic;
  CounterTotals counters;
  HotKeys hot_keys;                      // Of a map's output or of a reduce's input.
  std::map<int64_t, Amount> partitions;  // Of a map's output. Empty if only a partitioner class could tell.
  int64_t reducers = 0;
  std::vector<Silence> silences;  // The longest first.

 private:
  void see_time(const WireEvent& event) {
    const int64_t length_us = event.time_us - last_.time_us;
    if (length_us > 0) {
      const auto place =
          std::ranges::find_if(silences, [&](auto& other) { return other.length_us < length_us; });
      const std::string after =
          traffic.empty() ? "the start" : fmt::format("{} {}", last_.direction_name(), last_.type_name());
      silences.insert(place, {last_.time_us, length_us, after});
      if (silences.size() > top_) silences.pop_back();
    }
    last_ = event;
  }

  void see_traffic(const WireEvent& event) {
    const Code code = event.kind == WireEvent::kMessage ? event.message.code : Code();
    Traffic& its = traffic[{event.channel, event.kind, code}];
    its.direction = event.direction_name();
    its.type = event.type_name();
    its.amount.add(event.bytes.size());
  }

  void see_record(const WireEvent& event) {
    const bool is_map = facts_.role.value_or(Role::kMapper) == Role::kMapper;
    const bool is_shuffled = event.channel == (is_map ? Channel::kUp : Channel::kDown);
    if (event.kind == WireEvent::kLine && is_shuffled) {
      see_key(key_of_line(event.text(), is_map), event.bytes.size(), is_map);
    } else if (event.kind == WireEvent::kPair && is_shuffled) {
      see_key(event.message.bytes[0], event.bytes.size(), is_map);
    } else if (event.is(Code::kReduceKey)) {
      reduce_key_ = event.message.bytes[0];
    } else if (event.is(Code::kReduceValue)) {
      hot_keys.add(reduce_key_);
    } else if (event.is(Code::kRunMap)) {
      start_map(event.message.numbers[0]);
    } else if (is_map && (event.is(Code::kOutput) || event.is(Code::kPartitionedOutput))) {
      const Message& message = event.message;
      see_key(message.bytes[0], message.bytes[0].size() + message.bytes[1].size(), is_map,
              event.is(Code::kOutput) ? std::nullopt : std::optional(message.numbers[0]));
    }
  }

  // As the host cuts a mapper's line. A reducer's is cut alike, which is right unless the separators differ.
  std::string_view key_of_line(std::string_view line, bool is_map) const {
    size_t end = std::string_view::npos;
    const std::string_view separator = is_map ? map_separator_ : reduce_separator_;
    for (int64_t field = 0; field < key_fields_; ++field) {
      end = line.find(separator, field == 0 ? 0 : end + separator.size());
      if (end == std::string_view::npos) break;
    }
    return line.substr(0, end);
  }

  void start_map(int64_t its_reducers) {
    reducers = its_reducers;
    is_hashed_ = facts_.has_plain_shuffle_key() && leaves_hashing(keys.pipes_partitioner) &&
                 leaves_hashing(keys.partitioner);
  }

  // Hadoop's submitter moves the job's partitioner to another key, and puts PipesPartitioner in its place.
  bool leaves_hashing(const Key& key) const {
    const std::string_view name = facts_.setting(key);
    return name.empty() || name.ends_with(".HashPartitioner") || name.ends_with(".PipesPartitioner");
  }

  void see_key(std::string_view key, size_t record_bytes, bool is_map, std::optional<int64_t> chosen = {}) {
    hot_keys.add(key);
    if (!is_map || reducers < 2 || !(chosen || is_hashed_)) return;
    const int64_t partition = chosen ? *chosen : (hash_bytes(key, 1) & 0x7fffffff) % reducers;
    if (partition >= 0 && partition < reducers) partitions[partition].add(record_bytes);
  }

  const TaskFacts& facts_;
  const size_t top_;
  const std::string map_separator_{facts_.setting(keys.stream_map.output.separator)};
  const std::string reduce_separator_{facts_.setting(keys.stream_reduce.input.separator)};
  const int64_t key_fields_ = parse_integer(facts_.setting(keys.stream_map.output_key_fields)).value_or(1);
  std::string reduce_key_;
  bool is_hashed_ = false;
  WireEvent last_;  // Its views are stale.
};

double seconds(int64_t microseconds) { return static_cast<double>(microseconds) / 1e6; }

std::string partitions_text(const Stats& stats, size_t top) {
  std::vector<std::pair<int64_t, Amount>> largest(stats.partitions.begin(), stats.partitions.end());
  std::stable_sort(largest.begin(), largest.end(),
                   [](const auto& a, const auto& b) { return a.second.count > b.second.count; });
  largest.resize(std::min(top, largest.size()));
  std::string text =
      fmt::format("\nPartitions: {} of {} get records; the largest has {:.2f} times the mean\n",
                  stats.partitions.size(), stats.reducers, stats.skew());
  for (const auto& [number, amount] : largest)
    text += fmt::format("{:>12}  partition {}, {}\n", amount.count, number, count_of(amount.bytes, "byte"));
  return text;
}

}  // namespace

std::string stats_text(Conversation& conversation, size_t top) {
  const Stats stats(conversation, top);
  std::string text = "# " + printable(conversation.recording().name);
  if (conversation.recording().is_dump) text += ": " + describe_attempt(conversation.recording());
  text += fmt::format("\n{:>12} {:>14}  {}\n", "count", "bytes", "type");
  for (const auto& [order, traffic] : stats.traffic) {
    const auto& [direction, type, amount] = traffic;
    text += fmt::format("{:>12} {:>14}  {:<6} {}\n", amount.count, amount.bytes, direction, type);
  }

  const Counters counters = stats.counters.totals();
  if (counters.size() > 0) text += "\nCounters\n";
  counters.for_each([&](CounterName counter, int64_t sum) {
    text += fmt::format("{:>12}  {}: {}\n", sum, printable(counter.group), printable(counter.name));
  });

  const auto hottest = stats.hot_keys.hottest(top);
  const std::string caveat = fmt::format(" (each count may be low by up to {})", stats.hot_keys.error());
  if (!hottest.empty()) text += fmt::format("\nHottest keys{}\n", stats.hot_keys.error() > 0 ? caveat : "");
  for (const auto& [key, records] : hottest)
    text += fmt::format("{:>12}  {}\n", records, excerpt(quote_bytes(key)));

  if (!stats.partitions.empty()) text += partitions_text(stats, top);

  if (!stats.silences.empty()) text += "\nLongest silences\n";
  for (const auto& [start_us, length_us, after] : stats.silences)
    text += fmt::format("{:>10.3f} s  from {:.3f}, after {}\n", seconds(length_us), seconds(start_us), after);
  return text;
}

std::string stats_json(Conversation& conversation, size_t top) {
  const Stats stats(conversation, top);
  Json json = {{"file", bytes_to_json(conversation.recording().name)}};
  Json& types = json["types"] = Json::array();
  for (const auto& [order, traffic] : stats.traffic) {
    const auto& [direction, type, amount] = traffic;
    types.push_back({{"dir", direction}, {"type", type}, {"count", amount.count}, {"bytes", amount.bytes}});
  }
  json["counters"] = nullptr;
  Json& hot_keys = json["hot_keys"] = Json::array();
  for (const auto& [key, records] : stats.hot_keys.hottest(top))
    hot_keys.push_back({{"key", bytes_to_json(key)}, {"records", records}});
  json["hot_key_error"] = stats.hot_keys.error();
  Json& partitions = json["partitions"] = Json::array();
  for (const auto& [number, amount] : stats.partitions)
    partitions.push_back({{"partition", number}, {"records", amount.count}, {"bytes", amount.bytes}});
  json["skew"] = stats.partitions.empty() ? Json() : Json(stats.skew());
  Json& silences = json["silences"] = Json::array();
  for (const auto& [start_us, length_us, after] : stats.silences)
    silences.push_back({{"time", seconds(start_us)}, {"seconds", seconds(length_us)}, {"after", after}});
  return stats.counters.totals().dump_in(json) + '\n';
}

}  // namespace pipes
