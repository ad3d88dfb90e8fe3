#pragma once

#include <string>
#include <string_view>

#include "task/attempt.h"

namespace pipes {

// Cuts a Streaming command's stderr into lines, and tells its reports from the rest. The result does not
// depend on how the bytes arrive.
class ReportParser {
 public:
  explicit ReportParser(std::string_view prefix) : prefix_(prefix) {}
  virtual ~ReportParser() = default;

  // An empty view is the end.
  void take(std::string_view bytes);

 private:
  virtual void on_counter(CounterName counter, int64_t amount) = 0;
  virtual void on_status(std::string_view) {}
  virtual void on_bad_report(std::string_view) {}
  virtual void on_text(std::string_view) {}  // A line and its end, or a piece of a long one.

  void take_line();
  bool take_counter(std::string_view fields);

  const std::string prefix_;
  std::string line_;
  bool is_in_long_line_ = false;
  bool skips_lf_ = false;
};

// Reports set the attempt's counters and status, and the rest goes to its log.
class Reporter final : public ReportParser {
 public:
  // If `is_ignored`, reports have no effect.
  Reporter(Attempt& attempt, bool is_ignored);

  bool has_set_status() const { return has_set_status_; }

 private:
  void on_counter(CounterName counter, int64_t amount) override;
  void on_status(std::string_view status) override;
  void on_bad_report(std::string_view line) override;
  void on_text(std::string_view text) override { attempt_.log.append(text); }

  Attempt& attempt_;
  const bool is_ignored_;
  bool has_set_status_ = false;
};

}  // namespace pipes
