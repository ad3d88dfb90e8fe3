#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "base/counters.h"
#include "recording/conversation.h"

namespace pipes {

// What a Streaming command's reports on stderr start with. Empty for Pipes, whose stderr means nothing.
std::string reporter_prefix(const DumpHeader& header);

// Adds up a task's counters by name: from its messages, or from a Streaming command's reporter lines.
class CounterTotals {
 public:
  explicit CounterTotals(const DumpHeader& header);

  // False if `event` increments an id that was never registered.
  bool see(const Event& event);

  Counters totals() const;

 private:
  void see_reporter_line(std::string_view line);

  std::string counter_prefix_;
  std::map<std::pair<std::string, std::string>, uint64_t> sums_;
  std::unordered_map<int64_t, uint64_t*> sum_of_id_;
};

}  // namespace pipes
