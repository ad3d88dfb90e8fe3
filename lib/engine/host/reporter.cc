#include "host/reporter.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace pipes {
namespace {

// A longer line is no report, and goes to the log in pieces.
constexpr size_t kMaxLineBytes = size_t{64} << 10;

}  // namespace

Reporter::Reporter(Attempt& attempt, bool is_ignored)
    : attempt_(attempt),
      is_ignored_(is_ignored),
      prefix_(attempt.conf.get("stream.stderr.reporter.prefix", "reporter:")) {}

void Reporter::take(std::string_view bytes) {
  if (bytes.empty() && !line_.empty()) take_line(line_ + '\n');
  while (!bytes.empty()) {
    if (std::exchange(skips_lf_, false) && bytes[0] == '\n') {
      bytes.remove_prefix(1);
      continue;
    }
    const auto* const end =
        std::find_if(bytes.begin(), bytes.end(), [](char c) { return c == '\n' || c == '\r'; });
    line_.append(bytes.begin(), end);
    if (end == bytes.end()) break;
    skips_lf_ = *end == '\r';
    bytes = {end + 1, bytes.end()};
    take_line(line_ += '\n');
  }
  if (line_.size() > kMaxLineBytes) {
    attempt_.log.append(std::exchange(line_, ""));
    is_in_long_line_ = true;
  }
}

void Reporter::take_line(std::string_view line) {
  if (std::exchange(is_in_long_line_, false) || !line.starts_with(prefix_)) {
    attempt_.log.append(line);
  } else if (!is_ignored_) {
    constexpr std::string_view kCounter = "counter:";
    constexpr std::string_view kStatus = "status:";
    const std::string_view report = line.substr(prefix_.size());
    if (report.starts_with(kStatus)) {
      attempt_.status = trim(report.substr(kStatus.size()));
      has_set_status_ = true;
    } else if (!report.starts_with(kCounter) || !count(trim(report.substr(kCounter.size())))) {
      if (attempt_.bad_reports++ == 0) attempt_.first_bad_report = line.substr(0, line.size() - 1);
    }
  }
  line_.clear();
}

bool Reporter::count(std::string_view fields) {
  while (fields.ends_with(',')) fields.remove_suffix(1);  // Java's split drops empty parts at the end.
  const size_t first = fields.find(',');
  const size_t second = fields.find(',', first + 1);
  if (second == std::string_view::npos) return false;
  const std::optional<int64_t> amount = parse_integer(fields.substr(second + 1));
  if (amount)
    attempt_.count({fields.substr(0, first), fields.substr(first + 1, second - first - 1)}, *amount);
  return amount.has_value();
}

}  // namespace pipes
