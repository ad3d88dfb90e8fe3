#include "replay/shrink.h"

#include <algorithm>

namespace pipes {
namespace {

// `from` and `to` count the selected records only.
Selection without(const Selection& selection, uint64_t from, uint64_t to) {
  Selection rest;
  uint64_t passed = 0;
  for (const auto [first, end] : selection) {
    const auto place = [&, first = first, end = end](uint64_t rank) {
      return first + std::clamp(rank, passed, passed + end - first) - passed;
    };
    if (place(from) > first) rest.push_back({first, place(from)});
    if (place(to) < end) rest.push_back({place(to), end});
    passed += end - first;
  }
  return rest;
}

}  // namespace

uint64_t size_of(const Selection& selection) {
  uint64_t size = 0;
  for (const RecordRange& range : selection) size += range.end - range.first;
  return size;
}

Shrunk shrink(uint64_t count, const std::function<bool(const Selection&)>& fails, int64_t max_trials) {
  if (count == 0 || (max_trials-- > 0 && fails({}))) return {{}, true};
  Selection kept = {{0, count}};
  for (uint64_t step = count; count > 1;) {
    step = (std::min(step, count) + 1) / 2;
    const uint64_t before = count;
    // From the end, because a program that fails never reads what comes after the cause.
    for (uint64_t to = count; to > 0;) {
      const uint64_t from = (to - 1) / step * step;
      if (to - from == count) break;
      if (max_trials-- <= 0) return {kept, false};
      if (Selection rest = without(kept, from, to); fails(rest)) {
        kept = std::move(rest);
        count -= to - from;
      }
      to = from;
    }
    if (step == 1 && count == before) break;
  }
  return {kept, true};
}

}  // namespace pipes
