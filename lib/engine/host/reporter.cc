#include "host/reporter.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "conf/keys.h"

namespace pipes {
namespace {

// A longer line is no report, and goes to the log in pieces.
constexpr size_t kMaxLineBytes = size_t{64} << 10;

}  // namespace

void ReportParser::take(std::string_view bytes) {
  if (bytes.empty() && !line_.empty()) take_line();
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
    take_line();
  }
  if (line_.size() > kMaxLineBytes) {
    on_text(std::exchange(line_, ""));
    is_in_long_line_ = true;
  }
}

void ReportParser::take_line() {
  constexpr std::string_view kCounter = "counter:";
  constexpr std::string_view kStatus = "status:";
  if (std::exchange(is_in_long_line_, false) || line_.size() > kMaxLineBytes || !line_.starts_with(prefix_)) {
    on_text(line_ += '\n');
  } else if (const auto report = std::string_view(line_).substr(prefix_.size());
             report.starts_with(kStatus)) {
    on_status(trim(report.substr(kStatus.size())));
  } else if (!report.starts_with(kCounter) || !take_counter(trim(report.substr(kCounter.size())))) {
    on_bad_report(line_);
  }
  line_.clear();
}

bool ReportParser::take_counter(std::string_view fields) {
  while (fields.ends_with(',')) fields.remove_suffix(1);  // Java's split drops empty parts at the end.
  const size_t first = fields.find(',');
  const size_t second = fields.find(',', first + 1);
  if (second == std::string_view::npos) return false;
  const std::optional<int64_t> amount = parse_integer(fields.substr(second + 1));
  if (amount) on_counter({fields.substr(0, first), fields.substr(first + 1, second - first - 1)}, *amount);
  return amount.has_value();
}

Reporter::Reporter(Attempt& attempt, bool is_ignored)
    : ReportParser(attempt.conf.get(keys.reporter_prefix)), attempt_(attempt), is_ignored_(is_ignored) {}

void Reporter::on_counter(CounterName counter, int64_t amount) {
  if (!is_ignored_) Counters::add_to(attempt_.sum_of(counter), amount);
}

void Reporter::on_status(std::string_view status) {
  if (is_ignored_) return;
  attempt_.set_status(status);
  has_set_status_ = true;
}

void Reporter::on_bad_report(std::string_view line) {
  if (!is_ignored_ && attempt_.bad_reports++ == 0) attempt_.first_bad_report = line;
}

}  // namespace pipes
