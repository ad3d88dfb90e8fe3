#include "report/stats.h"

#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"
#include "record/java_hash.h"
#include "recording/counter_totals.h"
#include "recording/event_text.h"

namespace pipes {
namespace {

// Counts keys in bounded memory, as Misra and Gries do: when it is full, every count drops by the median.
class HotKeys {
 public:
  void add(std::string_view key) {
    const auto [entry, is_new] = counts_.try_emplace(scratch_.assign(key), 0);
    ++entry->second;
    if (is_new && (bytes_ += weight_of(key)) > kMaxBytes) forget_the_rarer_half();
  }

  void report(Stats& stats, size_t top) const {
    std::vector<std::pair<uint64_t, std::string_view>> all;
    all.reserve(counts_.size());
    for (const auto& [key, count] : counts_) all.emplace_back(count, key);
    const auto last = all.begin() + std::min(top, all.size());
    std::partial_sort(all.begin(), last, all.end(), [](const auto& a, const auto& b) {
      return std::tie(b.first, a.second) < std::tie(a.first, b.second);
    });
    for (auto at = all.begin(); at != last; ++at)
      stats.hot_keys.push_back({std::string(at->second), at->first});
    stats.hot_key_error = error_;
  }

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

class Gatherer {
 public:
  Gatherer(Conversation& conversation, size_t top)
      : conversation_(conversation),
        facts_(conversation.facts()),
        top_(top),
        counters_(conversation.recording().header) {}

  Stats run() {
    if (facts_.role == Role::kMapper) start_map(parse_integer(facts_.setting(keys.reduces)).value_or(0));
    while (const WireEvent* event = conversation_.next()) {
      see_time(*event);
      if (event->kind == WireEvent::kEnd) break;
      see_traffic(*event);
      counters_.see(*event);
      see_record(*event);
    }
    stats_.name = conversation_.recording().name;
    stats_.attempt = describe_attempt(conversation_.recording());
    stats_.counters = counters_.totals();
    for (const auto& [order, traffic] : traffic_) stats_.traffic.push_back(traffic);
    hot_keys_.report(stats_, top_);
    return std::move(stats_);
  }

 private:
  void see_time(const WireEvent& event) {
    std::vector<Stats::Silence>& silences = stats_.silences;
    const int64_t length_us = event.time_us - last_.time_us;
    if (length_us > 0) {
      const auto place =
          std::ranges::find_if(silences, [&](auto& other) { return other.length_us < length_us; });
      const std::string after =
          traffic_.empty() ? "the start" : fmt::format("{} {}", last_.direction_name(), last_.type_name());
      silences.insert(place, {last_.time_us, length_us, after});
      if (silences.size() > top_) silences.pop_back();
    }
    last_ = event;
  }

  void see_traffic(const WireEvent& event) {
    const Code code = event.kind == WireEvent::kMessage ? event.message.code : Code();
    Stats::Traffic& traffic = traffic_[{event.channel, event.kind, code}];
    traffic = {event.direction_name(),
               event.type_name(),
               {traffic.amount.count + 1, traffic.amount.bytes + event.bytes.size()}};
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
      hot_keys_.add(reduce_key_);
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

  void start_map(int64_t reducers) {
    stats_.reducers = reducers;
    is_hashed_ = facts_.has_plain_shuffle_key() && leaves_hashing(keys.pipes_partitioner) &&
                 leaves_hashing(keys.partitioner);
  }

  // Hadoop's submitter moves the job's partitioner to a key of its own, and puts PipesPartitioner in its
  // place.
  bool leaves_hashing(const Key& key) const {
    const std::string_view name = facts_.setting(key);
    return name.empty() || name.ends_with(".HashPartitioner") || name.ends_with(".PipesPartitioner");
  }

  void see_key(std::string_view key, size_t record_bytes, bool is_map, std::optional<int64_t> chosen = {}) {
    hot_keys_.add(key);
    if (!is_map || stats_.reducers < 2 || !(chosen || is_hashed_)) return;
    const int64_t partition = chosen ? *chosen : (hash_bytes(key, 1) & 0x7fffffff) % stats_.reducers;
    if (partition < 0 || partition >= stats_.reducers) return;
    Stats::Amount& amount = stats_.partitions[partition];
    ++amount.count;
    amount.bytes += record_bytes;
  }

  Conversation& conversation_;
  const TaskFacts& facts_;
  const size_t top_;
  const std::string map_separator_{facts_.setting(keys.stream_map.output.separator)};
  const std::string reduce_separator_{facts_.setting(keys.stream_reduce.input.separator)};
  const int64_t key_fields_ = parse_integer(facts_.setting(keys.stream_map.output_key_fields)).value_or(1);
  Stats stats_;
  std::map<std::tuple<Channel, WireEvent::Kind, Code>, Stats::Traffic> traffic_;
  CounterTotals counters_;
  HotKeys hot_keys_;
  std::string reduce_key_;
  bool is_hashed_ = false;
  WireEvent last_;  // Its views are stale.
};

}  // namespace

double Stats::skew() const {
  uint64_t largest = 0;
  uint64_t total = 0;
  for (const auto& [partition, amount] : partitions) {
    largest = std::max(largest, amount.count);
    total += amount.count;
  }
  return total == 0
             ? 0
             : static_cast<double>(largest) * static_cast<double>(reducers) / static_cast<double>(total);
}

Stats gather_stats(Conversation& conversation, size_t top) { return Gatherer(conversation, top).run(); }

}  // namespace pipes
