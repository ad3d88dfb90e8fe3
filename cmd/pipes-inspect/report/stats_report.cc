#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "recording/event_text.h"
#include "report/stats.h"

namespace pipes {
namespace {

double seconds(int64_t microseconds) { return static_cast<double>(microseconds) / 1e6; }

std::string partitions_text(const Stats& stats, size_t top) {
  std::vector<std::pair<int64_t, Stats::Amount>> largest(stats.partitions.begin(), stats.partitions.end());
  std::stable_sort(largest.begin(), largest.end(),
                   [](const auto& a, const auto& b) { return a.second.count > b.second.count; });
  largest.resize(std::min(top, largest.size()));
  std::string text =
      fmt::format("\nPartitions: {} of {} get records; the largest has {:.2f} times the mean\n",
                  stats.partitions.size(), stats.reducers, stats.skew());
  for (const auto& [partition, amount] : largest)
    text +=
        fmt::format("{:>12}  partition {}, {}\n", amount.count, partition, count_of(amount.bytes, "byte"));
  return text;
}

}  // namespace

std::string stats_text(const Stats& stats, size_t top) {
  std::string text =
      "# " + printable(stats.name) + (stats.attempt.empty() ? "" : ": " + stats.attempt) + '\n';
  text += fmt::format("{:>12} {:>14}  {}\n", "count", "bytes", "type");
  for (const auto& [direction, type, amount] : stats.traffic)
    text += fmt::format("{:>12} {:>14}  {:<6} {}\n", amount.count, amount.bytes, direction, type);

  if (stats.counters.size() > 0) text += "\nCounters\n";
  for (const auto& [group, sums] : stats.counters.groups()) {
    for (const auto& [name, sum] : sums)
      text += fmt::format("{:>12}  {}: {}\n", sum, printable(group), printable(name));
  }

  if (!stats.hot_keys.empty()) {
    const std::string caveat = fmt::format(" (each count may be low by up to {})", stats.hot_key_error);
    text += fmt::format("\nHottest keys{}\n", stats.hot_key_error > 0 ? caveat : "");
  }
  for (const auto& [key, records] : stats.hot_keys)
    text += fmt::format("{:>12}  {}\n", records, excerpt(quote_bytes(key)));

  if (!stats.partitions.empty()) text += partitions_text(stats, top);

  if (!stats.silences.empty()) text += "\nLongest silences\n";
  for (const auto& [start_us, length_us, after] : stats.silences)
    text += fmt::format("{:>10.3f} s  from {:.3f}, after {}\n", seconds(length_us), seconds(start_us), after);
  return text;
}

std::string stats_json(const Stats& stats) {
  Json json = {{"file", bytes_to_json(stats.name)},
               {"types", Json::array()},
               {"counters", stats.counters.to_json()},
               {"hot_keys", Json::array()},
               {"hot_key_error", stats.hot_key_error},
               {"partitions", Json::array()},
               {"skew", stats.partitions.empty() ? Json() : Json(stats.skew())},
               {"silences", Json::array()}};
  for (const auto& [direction, type, amount] : stats.traffic)
    json["types"].push_back(
        {{"dir", direction}, {"type", type}, {"count", amount.count}, {"bytes", amount.bytes}});
  for (const auto& [key, records] : stats.hot_keys)
    json["hot_keys"].push_back({{"key", bytes_to_json(key)}, {"records", records}});
  for (const auto& [partition, amount] : stats.partitions)
    json["partitions"].push_back(
        {{"partition", partition}, {"records", amount.count}, {"bytes", amount.bytes}});
  for (const auto& [start_us, length_us, after] : stats.silences)
    json["silences"].push_back(
        {{"time", seconds(start_us)}, {"seconds", seconds(length_us)}, {"after", after}});
  return json.dump() + '\n';
}

}  // namespace pipes
