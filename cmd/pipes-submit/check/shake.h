// Runs a job again under variations that Hadoop is free to make, and finds those that its result depends on.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "run/request.h"

namespace pipes {

inline constexpr std::string_view kSplits = "splits";
inline constexpr std::string_view kValueOrder = "value-order";
inline constexpr std::string_view kCombinerRuns = "combiner";
inline constexpr std::string_view kReducers = "reducers";
inline constexpr std::string_view kRerun = "rerun";
inline constexpr std::string_view kSpread = "spread";  // Not Hadoop's: it is tried only with --spread.
inline constexpr std::string_view kFreedoms[] = {kSplits,   kValueOrder, kCombinerRuns,
                                                 kReducers, kRerun,      kSpread};

struct ShakeOptions {
  uint64_t seed = 1;
  std::set<std::string, std::less<>> skipped;  // Freedoms that the job gives up.
};

struct Dependence {
  std::string_view freedom;
  std::string evidence;  // Indented lines, safe for a terminal.
};

struct ShakeResult {
  int runs = 0;
  std::vector<Dependence> dependences;  // In the order of kFreedoms.
};

// `job` has succeeded. `run` must run a request locally and silently. Results are compared as sets of lines
// with their counts, since variations move lines between parts. If a plain rerun differs, no other cause can
// be told, and none is named. Throws Cancelled after a signal.
ShakeResult shake(const JobResult& job, const ShakeOptions& options, Keeper& keeper,
                  const std::function<JobResult(JobRequest)>& run);

}  // namespace pipes
