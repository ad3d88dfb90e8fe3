#include "spread/evidence.h"

#include <algorithm>
#include <set>

namespace pipes {
namespace {

size_t count_places(Records whole, Records part) {
  size_t count = 0;
  for (size_t i = 0; i + part.size() <= whole.size() && count < 2; ++i)
    count += std::ranges::equal(whole.subspan(i, part.size()), part, same_record);
  return count;
}

size_t count_records(Units units) {
  size_t count = 0;
  for (const Unit unit : units) count += unit.size();
  return count;
}

bool holds_text(Unit unit, std::string_view text) {
  return unit[0].key.find(text) != std::string_view::npos ||
         unit[0].value.find(text) != std::string_view::npos;
}

}  // namespace

bool contains(Records whole, Records part) { return count_places(whole, part) > 0; }

bool is_doubled(Records of_doubles, Records of_one) {
  std::vector<Record> twice(of_one.begin(), of_one.end());
  twice.insert(twice.end(), of_one.begin(), of_one.end());
  if (of_one.empty() || count_places(of_doubles, twice) != 1) return false;
  std::set<std::pair<std::string_view, std::string_view>> unpaired;
  for (const Record& record : of_doubles) {
    if (const auto [place, is_new] = unpaired.emplace(record.key, record.value); !is_new)
      unpaired.erase(place);
  }
  return unpaired.empty();
}

bool is_one_for_one(Units whole, Records of_whole, Units tail, Records of_tail) {
  const std::pair written(of_whole.size(), of_tail.size());
  return (written == std::pair(whole.size(), tail.size()) ||
          written == std::pair(count_records(whole), count_records(tail))) &&
         std::ranges::equal(of_whole.last(of_tail.size()), of_tail, same_record);
}

std::optional<size_t> likely_source(Units units, size_t first, Records output) {
  constexpr size_t kMostKeys = 64;
  std::optional<size_t> best;
  size_t fewest = SIZE_MAX;
  for (const Record& record : output.last(std::min(kMostKeys, output.size()))) {
    size_t holders = 0;
    size_t last = 0;
    for (size_t i = 0; i < units.size() && holders < fewest; ++i) {
      if (!holds_text(units[i], record.key)) continue;
      ++holders;
      last = i;
    }
    if (holders == 0 || holders >= fewest || last < first) continue;
    fewest = holders;
    best = last;
  }
  return best;
}

}  // namespace pipes
