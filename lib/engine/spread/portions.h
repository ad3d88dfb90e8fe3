// How much of a task's input each process should get. Places in the input are sums of weight_of().
#pragma once

#include <cstdint>
#include <optional>

#include "spread/pace.h"

namespace pipes {

// What a program may have been sent and not yet have read: its pipe, and our buffer before that.
inline constexpr uint64_t kInFlightBytes = 1300 << 10;

// The stretch of the input that one process gets.
class Portion {
 public:
  static constexpr uint64_t kOpenEnd = UINT64_MAX;

  Portion(uint64_t start, uint64_t its_end) : end(its_end), start_(start), next_(start) {}

  uint64_t next() const { return next_; }
  uint64_t sent() const { return next_ - start_; }
  void advance_to(uint64_t place);

  // What its program has yet to work on, if the input has been read up to `known`.
  uint64_t backlog(uint64_t known) const { return unsent(known) + in_flight(); }
  uint64_t unsent(uint64_t known) const { return std::min(end, known) - next_; }
  uint64_t in_flight() const { return std::min(sent(), kInFlightBytes); }

  // Nothing until the program has been seen to read.
  std::optional<double> measured_seconds_per_byte() const;

  // That, or else a guess that is too low rather than too high.
  double seconds_per_byte(const Pace& pace) const;

  // What the program would read in the time that it takes to start.
  uint64_t start_bytes(const Pace& pace) const;

  // Whether a guess of its pace has had time to mean something.
  bool is_settled(const Pace& pace) const;

  // Tells `pace` what this process showed, once it has ended.
  void teach(Pace& pace) const;

  uint64_t end;
  bool has_ended = false;  // Its process has.

 private:
  uint64_t start_;
  uint64_t next_;
  Stopwatch age_;
  std::optional<Stopwatch> since_reading_;
  uint64_t reading_from_ = 0;
};

// Less work than this is not worth a process.
double least_piece_seconds(const Pace& pace);

// Whether a program is about as quick as the thread that would deal its input.
inline bool keeps_up(double seconds_per_byte) { return seconds_per_byte > 0 && seconds_per_byte < 1 / 120e6; }

}  // namespace pipes
