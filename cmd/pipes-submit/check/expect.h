// Holding a job's output and counters to what was expected of them.
#pragma once

#include <string>

#include "check/reports.h"
#include "run/request.h"

namespace pipes {

struct ExpectedOutput {
  std::string folder;  // Local and absolute. Empty if nothing is expected.
  bool is_unordered = false;
  bool updates = false;

  // Throws UsageError, before the job runs, if the folder cannot be compared with or safely updated.
  void check_usable(const JobRequest& request) const;

  // With `updates`, an output that differs replaces the saved one, and passes.
  Verdict compare(const JobResult& result) const;
};

class ExpectedCounter {
 public:
  // "GROUP:NAME=N", or with <, <=, > or >=. Throws UsageError.
  explicit ExpectedCounter(const std::string& text);

  const std::string& name() const { return name_; }

  // A counter that the job never used is 0, as in Hadoop.
  Verdict compare(const Counters& counters) const;

 private:
  std::string name_;
  std::string counter_;
  std::string relation_;
  int64_t bound_ = 0;
};

}  // namespace pipes
