#include "recording/counter_totals.h"

#include "base/text.h"

namespace pipes {

std::string reporter_prefix(const DumpHeader& header) {
  if (header.protocol == Protocol::kPipes) return "";
  const auto prefix = header.settings.find("stream.stderr.reporter.prefix");
  return prefix == header.settings.end() || prefix->second.empty() ? "reporter:" : prefix->second;
}

CounterTotals::CounterTotals(const DumpHeader& header) : counter_prefix_(reporter_prefix(header)) {
  if (!counter_prefix_.empty()) counter_prefix_ += "counter:";
}

bool CounterTotals::see(const Event& event) {
  const Message& message = event.message;
  if (event.is(Code::kRegisterCounter)) {
    sum_of_id_[message.numbers[0]] = &sums_[{std::string(message.bytes[0]), std::string(message.bytes[1])}];
  } else if (event.is(Code::kIncrementCounter)) {
    const auto found = sum_of_id_.find(message.numbers[0]);
    if (found == sum_of_id_.end()) return false;
    *found->second += static_cast<uint64_t>(message.numbers[1]);
  } else if (!counter_prefix_.empty() && event.channel == Channel::kStderr) {
    see_reporter_line(event.text());
  }
  return true;
}

void CounterTotals::see_reporter_line(std::string_view line) {
  if (!line.starts_with(counter_prefix_)) return;
  const std::vector<std::string_view> fields = split(trim(line.substr(counter_prefix_.size())), ",");
  if (const std::optional<int64_t> amount = fields.size() == 3 ? parse_integer(fields[2]) : std::nullopt)
    sums_[{std::string(fields[0]), std::string(fields[1])}] += static_cast<uint64_t>(*amount);
}

Counters CounterTotals::totals() const {
  Counters counters;
  for (const auto& [name, sum] : sums_) counters.add({name.first, name.second}, static_cast<int64_t>(sum));
  return counters;
}

}  // namespace pipes
