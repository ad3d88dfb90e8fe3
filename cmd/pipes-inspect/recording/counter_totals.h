#pragma once

#include <string_view>
#include <unordered_map>

#include "base/counters.h"
#include "host/reporter.h"
#include "recording/conversation.h"

namespace pipes {

// Whether a line of stderr is the program's own words: not blank, and no report of a Streaming command's.
bool is_plain_words(std::string_view line, const DumpHeader& header);

// Adds up a task's counters as its job did: from its messages, or from a Streaming command's reports.
class CounterTotals final : ReportParser {
 public:
  explicit CounterTotals(const DumpHeader& header);

  // False if `event` increments an id that was never registered.
  bool see(const WireEvent& event);

  Counters totals() const { return is_heard_ ? sums_ : Counters(); }

 private:
  void on_counter(CounterName counter, int64_t amount) override { sums_.add(counter, amount); }

  const bool is_streaming_;
  bool is_heard_;  // Hadoop's PipeReducer listens to its command only once it has a record for it.
  Counters sums_;
  std::unordered_map<int64_t, std::pair<std::string, std::string>> names_by_id_;
};

}  // namespace pipes
