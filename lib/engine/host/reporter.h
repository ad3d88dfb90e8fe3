#pragma once

#include <string>
#include <string_view>

#include "task/attempt.h"

namespace pipes {

// Reads a Streaming command's stderr. "reporter:" lines set the attempt's counters and status, and the rest
// goes to its log.
class Reporter {
 public:
  // If `is_ignored`, reporter lines have no effect.
  Reporter(Attempt& attempt, bool is_ignored);

  // An empty view is the end.
  void take(std::string_view bytes);

  bool has_set_status() const { return has_set_status_; }

 private:
  void take_line(std::string_view line_and_end);
  bool count(std::string_view fields);

  Attempt& attempt_;
  const bool is_ignored_;
  const std::string prefix_;
  std::string line_;
  bool is_in_long_line_ = false;
  bool skips_lf_ = false;
  bool has_set_status_ = false;
};

}  // namespace pipes
