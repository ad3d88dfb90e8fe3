#include "base/counters.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <tuple>
#include <vector>

#include "base/text.h"
#include "base/utf8.h"

namespace pipes {
namespace {

// The table starts with these, in this order.
constexpr std::array kLeading = {
    counter::kFailedMaps,          counter::kFailedReduces,       counter::kLaunchedMaps,
    counter::kLaunchedReduces,     counter::kMapInputRecords,     counter::kMapOutputRecords,
    counter::kMapOutputBytes,      counter::kCombineInputRecords, counter::kCombineOutputRecords,
    counter::kReduceInputGroups,   counter::kReduceShuffleBytes,  counter::kReduceInputRecords,
    counter::kReduceOutputRecords, counter::kSpilledRecords};

// Other groups follow by their internal names, which for Hadoop's own are class names.
auto rank_in_table(CounterName counter) {
  const auto same_group = [&](CounterName other) { return other.group == counter.group; };
  const auto same = [&](CounterName other) { return same_group(other) && other.name == counter.name; };
  std::string_view internal_name = counter.group;
  if (same_group(counter::kBytesRead)) internal_name = "org.apache.hadoop.mapreduce.lib.input.";
  if (same_group(counter::kBytesWritten)) internal_name = "org.apache.hadoop.mapreduce.lib.output.";
  return std::tuple(std::find_if(kLeading.begin(), kLeading.end(), same_group), internal_name,
                    std::find_if(kLeading.begin(), kLeading.end(), same), counter.name);
}

template <typename Map>
auto& find_or_add(Map& map, std::string_view name) {
  const auto found = map.find(name);
  return found != map.end() ? found->second : map[repair_utf8(name)];
}

}  // namespace

bool Counters::add(CounterName counter, int64_t amount) {
  Group& group = find_or_add(groups_, counter.group);
  const size_t size_before = group.size();
  int64_t& sum = find_or_add(group, counter.name);
  sum = static_cast<int64_t>(static_cast<uint64_t>(sum) + static_cast<uint64_t>(amount));
  return group.size() > size_before;
}

void Counters::add(const Counters& other) {
  for (const auto& [group, sums] : other.groups_) {
    for (const auto& [name, sum] : sums) add({group, name}, sum);
  }
}

std::optional<int64_t> Counters::find(CounterName counter) const {
  const auto group = groups_.find(counter.group);
  if (group == groups_.end()) return std::nullopt;
  const auto sum = group->second.find(counter.name);
  if (sum == group->second.end()) return std::nullopt;
  return sum->second;
}

size_t Counters::size() const {
  size_t count = 0;
  for (const auto& [group, sums] : groups_) count += sums.size();
  return count;
}

std::string Counters::table() const {
  std::vector<CounterName> rows;
  for (const auto& [group, sums] : groups_) {
    for (const auto& [name, sum] : sums) rows.push_back({group, name});
  }
  std::sort(rows.begin(), rows.end(),
            [](CounterName a, CounterName b) { return rank_in_table(a) < rank_in_table(b); });

  std::string text = fmt::format("Counters: {}", rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    if (i == 0 || rows[i].group != rows[i - 1].group) text += "\n\t" + printable(rows[i].group);
    text += fmt::format("\n\t\t{}={}", printable(rows[i].name), *find(rows[i]));
  }
  return text;
}

Json Counters::to_json() const {
  Json json = Json::object();
  for (const auto& [group, sums] : groups_) json[group] = Json::object_t(sums.begin(), sums.end());
  return json;
}

Counters Counters::from_json(const Json& json) {
  Counters counters;
  for (const auto& group : json.items()) {
    for (const auto& sum : group.value().items()) counters.add({group.key(), sum.key()}, sum.value());
  }
  return counters;
}

}  // namespace pipes
