#include "spread/portions.h"

#include <algorithm>

namespace pipes {

void Portion::advance_to(uint64_t place) {
  next_ = place;
  if (since_reading_ || sent() <= kInFlightBytes) return;
  since_reading_.emplace();
  reading_from_ = place;
}

std::optional<double> Portion::measured_seconds_per_byte() const {
  if (!since_reading_ || next_ - reading_from_ < kInFlightBytes) return std::nullopt;
  return since_reading_->seconds() / static_cast<double>(next_ - reading_from_);
}

double Portion::seconds_per_byte(const Pace& pace) const {
  const double so_far = (age_.seconds() - pace.start_seconds) / static_cast<double>(sent() + 1);
  const bool was_held_back = sent() < kInFlightBytes / 8 && pace.seconds_per_byte > 0;
  return measured_seconds_per_byte().value_or(
      std::max({was_held_back ? 0 : so_far, pace.seconds_per_byte.load(), 1e-9}));
}

uint64_t Portion::start_bytes(const Pace& pace) const {
  return static_cast<uint64_t>(pace.start_seconds / seconds_per_byte(pace));
}

bool Portion::is_settled(const Pace& pace) const {
  return pace.seconds_per_byte > 0 || measured_seconds_per_byte() || age_.seconds() > 4 * pace.start_seconds;
}

void Portion::teach(Pace& pace) const {
  const double work_seconds = age_.seconds() - pace.start_seconds;
  if (pace.start_seconds > 0 && sent() > 0 && (since_reading_ || work_seconds > pace.start_seconds))
    pace.seconds_per_byte = std::max(work_seconds, 1e-3) / static_cast<double>(sent());
}

double least_piece_seconds(const Pace& pace) { return std::max(0.04, 2 * pace.start_seconds); }

}  // namespace pipes
