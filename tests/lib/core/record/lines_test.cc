#include "record/lines.h"

#include "support/support.h"

namespace pipes::test {
namespace {

// The rule, a byte at a time.
Pairs cut_slowly(std::string_view text, const LineSyntax& syntax) {
  Pairs pairs;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of(syntax.cr_ends_line ? "\r\n" : "\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(1, text.size()));
    pairs.emplace_back(line, "");
    int64_t seen = 0;
    for (size_t at = 0; at < line.size() && !syntax.separator.empty(); ++at) {
      if (!line.substr(at).starts_with(syntax.separator)) continue;
      if (++seen == syntax.key_fields)
        pairs.back() = Pair(line.substr(0, at), line.substr(at + syntax.separator.size()));
      at += syntax.separator.size() - 1;
    }
  }
  return pairs;
}

}  // namespace

TEST_CASE("every scanner cuts random text as the rule does, however the bytes arrive") {
  Random random(1);
  for (int round = 0; round < 600; ++round) {
    const std::string text =
        random_text(random, round % 20 == 0 ? 20000 : 200,
                    round % 3 == 0 ? "ab\t\t:\r\n\n\x8a" : "aaaaaaaaaaaaaaaaaaaab\t:::\r\n");
    const LineSyntax syntax{std::vector<std::string>{"", "\t", "::"}[random() % 3],
                            static_cast<int64_t>(1 + random() % 3), random() % 4 != 0};
    for (const FindBytes find : find_bytes_versions()) {
      TrickleSource source(text, 1 + random() % (round % 2 == 0 ? 5 : 10000));
      InputBuffer input(source, 1 + random() % 9000);
      LineScanner scanner(input, syntax, find);
      PairSink sink;
      for (Batch batch; !(batch = {scanner.next()}).empty();) sink.write(batch);
      REQUIRE(sink.pairs == cut_slowly(text, syntax));
      CHECK(input.position() == text.size());
    }
  }
}

}  // namespace pipes::test
