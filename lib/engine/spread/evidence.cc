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

bool is_twice(Records both, Records one) {
  return std::ranges::equal(both.first(one.size()), one, same_record) &&
         std::ranges::equal(both.last(one.size()), one, same_record);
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

bool contains(Records whole, Records part) { return count_places(whole, part) > 0; }

bool starts_with(Records whole, Records part) {
  return std::ranges::mismatch(whole, part, same_record).in2 == part.end();
}

bool is_doubled(Records of_doubles, size_t count, Records of_ends) {
  if (of_doubles.size() < 2 * of_ends.size() || !is_all_in_pairs(of_doubles)) return false;
  for (size_t cut = 1; cut < of_ends.size(); ++cut) {
    const Records last = of_ends.first(cut);
    const Records first = of_ends.subspan(cut);
    if (!is_twice(of_doubles.first(2 * first.size()), first) || !is_twice(of_doubles.last(2 * cut), last))
      continue;
    // Ends that could be any record's say nothing of what was left out between them.
    return !std::ranges::equal(first, last, same_record) &&
           (of_doubles.size() == 2 * count || count_places(of_doubles, of_doubles.last(2 * cut)) == 1);
  }
  return false;
}

std::vector<Unit> likely_ends(Units units, Records output) {
  if (output.empty()) return {};
  const auto first =
      std::ranges::find_if(units, [&](Unit unit) { return holds_text(unit, output.front().key); });
  const auto last = std::find_if(units.rbegin(), units.rend(),
                                 [&](Unit unit) { return holds_text(unit, output.back().key); });
  if (first == units.end() || last == units.rend()) return {};
  return {*last, *first};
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
