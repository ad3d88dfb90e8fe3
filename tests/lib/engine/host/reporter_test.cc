#include "host/reporter.h"

#include <string>

#include "base/error.h"
#include "support/support.h"

namespace pipes::test {
namespace {

// Notes each report, and the size of all the other text.
struct NotingParser final : ReportParser {
  NotingParser() : ReportParser("reporter:") {}

  void on_counter(CounterName counter, int64_t amount) override {
    notes += fmt::format("[{}/{}+{}]", counter.group, counter.name, amount);
  }
  void on_status(std::string_view status) override { notes += fmt::format("[status {}]", status); }
  void on_bad_report(std::string_view line) override { notes += fmt::format("[bad {}]", line); }
  void on_text(std::string_view text) override { text_bytes += text.size(); }

  std::string notes;
  size_t text_bytes = 0;
};

TEST_CASE("reports are the same however stderr is cut into pieces") {
  const std::string too_long = "reporter:counter:g,long,1" + std::string(70'000, ' ') + "\n";
  const std::string said = "50%\rreporter:counter:g,n,5,,\r\nreporter:status: busy \n" + too_long +
                           "reporter:counter:g,n\nreporter:counter:g,last,-1";
  for (const size_t piece : {size_t{1}, size_t{7}, size_t{4096}, said.size()}) {
    CAPTURE(piece);
    NotingParser parser;
    for (size_t at = 0; at < said.size(); at += piece) parser.take(std::string_view(said).substr(at, piece));
    parser.take({});
    CHECK(parser.notes == "[g/n+5][status busy][bad reporter:counter:g,n][g/last+-1]");
    CHECK(parser.text_bytes == 4 + too_long.size());
  }
}

}  // namespace
}  // namespace pipes::test
