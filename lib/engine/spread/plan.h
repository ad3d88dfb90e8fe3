#pragma once

#include <functional>
#include <map>
#include <set>

#include "spread/portions.h"
#include "spread/spread_program.h"

namespace pipes {

// Decides how far one task's input is read ahead, and where it is cut for more processes. Not thread-safe.
class Plan {
 public:
  using Verdict = SpreadProgram::Verdict;

  // `start` is to start a process on a new portion, for which a spare core has been taken. `program` and
  // `attempt` must outlive the plan.
  Plan(SpreadProgram& program, const Attempt& attempt, std::function<void(Portion&)> start)
      : program_(program), attempt_(attempt), start_(std::move(start)) {}

  // A portion stays where it is until it is forgotten, which the first and the last may never be.
  Portion& first() { return portions_.begin()->second; }
  Portion& last() { return portions_.rbegin()->second; }
  void forget(uint64_t start) { portions_.erase(start); }
  bool is_cut() const { return portions_.size() > 1; }

  // These give back the cores of processes, but for the task's own.
  void end(Portion& portion);
  void end_all();

  bool could_use_cores(const Portion& portion) const;
  bool wants_more_input(Verdict verdict);

  // Returns whether it started a process.
  bool give_out_work();

  // How far the first process may be fed for now.
  uint64_t limit_of_first(Verdict verdict);

  uint64_t known = 0;  // How far the input has been read.
  bool is_at_end = false;
  std::set<uint64_t> cuts;  // Where it may be cut, in what has not been sent.

 private:
  uint64_t window(const Portion& portion) const;
  std::optional<uint64_t> near_end(const Portion& portion) const;
  bool give_away_the_unread(Portion& portion, size_t spare);
  bool divide(Portion& portion, size_t wanted);
  std::optional<uint64_t> nearest_cut(const Portion& portion, uint64_t place) const;
  bool cut(Portion& portion, uint64_t place);

  SpreadProgram& program_;
  const Attempt& attempt_;
  const std::function<void(Portion&)> start_;
  const Stopwatch age_;
  std::map<uint64_t, Portion> portions_ = {{0, {0, Portion::kOpenEnd}}};  // By where each starts.
  size_t running_ = 1;
};

}  // namespace pipes
