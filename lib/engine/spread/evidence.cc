#include "spread/evidence.h"

#include <algorithm>
#include <set>

namespace pipes {
namespace {

std::vector<size_t> places_of(Records whole, Records part) {
  std::vector<size_t> places;
  for (size_t i = 0; i < whole.size(); ++i) {
    if (starts_with(whole.subspan(i), part)) places.push_back(i);
  }
  return places;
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

bool is_all_in_pairs(Records records) {
  std::set<std::pair<std::string_view, std::string_view>> unpaired;
  for (const Record& record : records) {
    if (const auto [place, is_new] = unpaired.emplace(record.key, record.value); !is_new)
      unpaired.erase(place);
  }
  return unpaired.empty();
}

}  // namespace

bool contains(Records whole, Records part) { return !places_of(whole, part).empty(); }

bool starts_with(Records whole, Records part) {
  return std::ranges::mismatch(whole, part, same_record).in2 == part.end();
}

bool is_doubled(Records of_doubles, size_t count, Records of_three) {
  if (!is_all_in_pairs(of_doubles)) return false;
  for (size_t size = 1; 2 * size < of_three.size(); ++size) {
    const Records early_twice = of_three.last(2 * size);
    const Records late = of_three.first(of_three.size() - 2 * size);
    if (!starts_with(early_twice, early_twice.last(size)) || starts_with(early_twice, late)) continue;
    std::vector<Record> late_twice(late.begin(), late.end());
    late_twice.insert(late_twice.end(), late.begin(), late.end());
    const std::vector<size_t> early_places = places_of(of_doubles, early_twice);
    const std::vector<size_t> late_places = places_of(of_doubles, late_twice);
    if (early_places.empty() || late_places.empty() || late_places.back() < early_places[0]) continue;
    // Output that could be any record's says nothing of what was left out.
    return of_doubles.size() == 2 * count || early_places.size() + late_places.size() == 2;
  }
  return false;
}

bool is_one_for_one(Units whole, Records of_whole, Units tail, Records of_tail) {
  const std::pair written(of_whole.size(), of_tail.size());
  return (written == std::pair(whole.size(), tail.size()) ||
          written == std::pair(count_records(whole), count_records(tail))) &&
         std::ranges::equal(of_whole.last(of_tail.size()), of_tail, same_record);
}

std::optional<Unit> likely_source(Units units, size_t first, size_t end, Records output) {
  constexpr size_t kMostKeys = 64;
  std::optional<Unit> best;
  size_t fewest = SIZE_MAX;
  const size_t start = output.size() * first / units.size();
  const size_t stop = (output.size() * end + units.size() - 1) / units.size();
  for (size_t at = start; at < stop; at += (stop - start) / kMostKeys + 1) {
    size_t holders = 0;
    size_t last = 0;
    for (size_t i = 0; i < units.size() && holders < fewest; ++i) {
      if (!holds_text(units[i], output[at].key)) continue;
      ++holders;
      last = i;
    }
    if (holders == 0 || holders >= fewest || last < first || last >= end) continue;
    fewest = holders;
    best = units[last];
  }
  return best;
}

}  // namespace pipes
