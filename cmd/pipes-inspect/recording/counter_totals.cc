#include "recording/counter_totals.h"

#include "base/text.h"

namespace pipes {

bool is_plain_words(std::string_view line, const DumpHeader& header) {
  return !trim(line).empty() && (header.protocol == Protocol::kPipes ||
                                 !line.starts_with(recorded_setting(header.settings, keys.reporter_prefix)));
}

CounterTotals::CounterTotals(const DumpHeader& header)
    : ReportParser(recorded_setting(header.settings, keys.reporter_prefix)),
      is_streaming_(header.protocol == Protocol::kStreaming),
      is_heard_(!is_streaming_ || header.role != Role::kReducer) {}

bool CounterTotals::see(const WireEvent& event) {
  const Message& message = event.message;
  if (event.is(Code::kRegisterCounter)) {
    names_by_id_[message.numbers[0]] = {std::string(message.bytes[0]), std::string(message.bytes[1])};
    sums_.add({message.bytes[0], message.bytes[1]}, 0);
  } else if (event.is(Code::kIncrementCounter)) {
    const auto found = names_by_id_.find(message.numbers[0]);
    if (found == names_by_id_.end()) return false;
    sums_.add({found->second.first, found->second.second}, message.numbers[1]);
  } else if (is_streaming_ && event.channel == Channel::kStderr) {
    take(event.bytes);
    if (event.kind == WireEvent::kData) take({});  // The last line, which has no end.
  }
  is_heard_ = is_heard_ || (event.channel == Channel::kDown && event.kind != WireEvent::kEnd);
  return true;
}

}  // namespace pipes
