#include "spread/plan.h"

#include <algorithm>

namespace pipes {

void Plan::end(Portion& portion) {
  portion.teach(program_.pace);
  portion.has_ended = true;
  if (--running_ > 0) program_.cores.give(1);
}

void Plan::end_all() {
  if (running_ > 1) program_.cores.give(std::exchange(running_, 1) - 1);
}

bool Plan::could_use_cores(const Portion& portion) const {
  return program_.cores.count() > 0 && program_.verdict() != Verdict::kFailed &&
         !keeps_up(portion.measured_seconds_per_byte().value_or(program_.pace.seconds_per_byte));
}

// What is in a pipe cannot be taken back. So while other processes may yet be started, the first one of a
// program that may be slow gets only its share. Not for long, since the test may wait for a lock that it
// holds.
uint64_t Plan::limit_of_first(Verdict verdict) {
  constexpr double kMostSeconds = 2;
  const size_t spare = program_.cores.count();
  const bool may_be_slow = program_.pace.start_seconds == 0 || program_.pace.seconds_per_byte > 0;
  const bool holds = !is_cut() && age_.seconds() < kMostSeconds && could_use_cores(first()) && may_be_slow &&
                     (!is_at_end || verdict == Verdict::kUnderWay) &&
                     first().unsent(known) <= spare * kInFlightBytes;
  return holds ? known / (spare + 1) : Portion::kOpenEnd;
}

// Enough for a piece of the usual length for each spare core, and for the next to become spare.
uint64_t Plan::window(const Portion& portion) const {
  const double usual_seconds = std::max(2.0, 40 * program_.pace.start_seconds);
  const auto usual_bytes = static_cast<uint64_t>(usual_seconds / portion.seconds_per_byte(program_.pace));
  return (std::max<size_t>(program_.cores.count(), 1) + 1) * std::max(usual_bytes, kInFlightBytes);
}

// Where the input probably ends, if that is known and within the window.
std::optional<uint64_t> Plan::near_end(const Portion& portion) const {
  if (program_.role == Role::kCombiner || attempt_.share_read == 0) return std::nullopt;
  const uint64_t end =
      std::max(known, static_cast<uint64_t>(static_cast<double>(known) / attempt_.share_read));
  return portion.unsent(end) < window(portion) ? std::optional(end) : std::nullopt;
}

bool Plan::wants_more_input(Verdict verdict) {
  constexpr uint64_t kLeastWindowBytes = 4 << 20;
  const Portion& portion = last();
  const uint64_t ahead = portion.unsent(known);
  if (is_at_end) return false;
  if (ahead < kLeastWindowBytes) return true;
  const bool has_cores = could_use_cores(portion);
  if (!has_cores && (!is_cut() || near_end(portion))) return false;
  // It reads on past a huge key, for the test's sample and for the other cores.
  if (has_cores && (verdict == Verdict::kUntested || cuts.upper_bound(portion.next()) == cuts.end()))
    return true;
  if (verdict != Verdict::kPassed) return ahead <= program_.cores.all() * kInFlightBytes;
  return ahead < window(portion);
}

bool Plan::give_out_work() {
  const size_t spare = program_.cores.count();
  if (spare == 0) return false;
  if (!is_at_end)
    return last().unsent(known) >= window(last()) ? divide(last(), spare)
                                                  : give_away_the_unread(last(), spare);
  std::multimap<uint64_t, Portion*, std::greater<>> by_backlog;
  uint64_t backlogs = 0;
  for (auto& [start, portion] : portions_) {
    if (portion.has_ended) continue;
    backlogs += portion.backlog(known);
    if (portion.unsent(known) > 0) by_backlog.emplace(portion.backlog(known), &portion);
  }
  const uint64_t share = backlogs / (running_ + spare) + 1;
  return std::ranges::any_of(by_backlog, [&](const auto& entry) {
    return divide(*entry.second, std::clamp<uint64_t>((entry.first + share / 2) / share, 2, spare + 1) - 1);
  });
}

// Cuts as soon as the last portion's own share has been read, so that no more than that waits in memory.
bool Plan::give_away_the_unread(Portion& portion, size_t spare) {
  constexpr uint64_t kLeastShareBytes = 16 << 20;
  const std::optional<uint64_t> end = near_end(portion);
  if (!end || !portion.measured_seconds_per_byte() || !could_use_cores(portion)) return false;
  const uint64_t start_bytes = portion.start_bytes(program_.pace);
  const uint64_t share = (portion.backlog(*end) + spare * start_bytes) / (spare + 1);
  if (share < std::max(kLeastShareBytes, 3 * start_bytes)) return false;
  const auto place = cuts.lower_bound(portion.next() + share - portion.in_flight());
  return place != cuts.end() && *place < known && cut(portion, *place);
}

// Shares what `portion` has yet to do with as many as `wanted` new processes, so that all end together.
bool Plan::divide(Portion& portion, size_t wanted) {
  const Pace& pace = program_.pace;
  if (portion.sent() == 0 || !could_use_cores(portion)) return false;
  const auto least = static_cast<uint64_t>(least_piece_seconds(pace) / portion.seconds_per_byte(pace)) + 1;
  const uint64_t backlog = portion.backlog(known);
  const uint64_t unsent = portion.unsent(known);
  const size_t count = std::min({wanted, std::max<uint64_t>(backlog / least, 1) - 1, unsent / least});
  if (count == 0 || (count < wanted && !portion.is_settled(pace))) return false;

  const uint64_t share =
      std::min((backlog - std::min(portion.start_bytes(pace), least)) / (count + 1), unsent / count);
  size_t started = 0;
  for (; started < count; ++started) {
    const uint64_t end = std::min(portion.end, known);
    const std::optional<uint64_t> place = nearest_cut(portion, end - std::min(share, portion.unsent(known)));
    if (!place || (is_at_end && end - *place < least / 2) || !cut(portion, *place)) break;
  }
  return started > 0;
}

std::optional<uint64_t> Plan::nearest_cut(const Portion& portion, uint64_t place) const {
  std::optional<uint64_t> later;
  const auto after = cuts.lower_bound(place);
  if (after != cuts.end() && *after < std::min(portion.end, known)) later = *after;
  if (after == cuts.begin() || *std::prev(after) < portion.next()) return later;
  return later && *later - place <= place - *std::prev(after) ? later : *std::prev(after);
}

bool Plan::cut(Portion& portion, uint64_t place) {
  if (program_.cores.take(1) == 0) return false;
  ++running_;
  ++program_.added_processes;
  start_(portions_.emplace(place, Portion(place, std::exchange(portion.end, place))).first->second);
  return true;
}

}  // namespace pipes
