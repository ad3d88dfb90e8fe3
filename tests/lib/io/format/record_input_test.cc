// The formats whose records are not lines: fixed-length and XML.
#include "reading.h"

namespace pipes::test {
namespace {

Configuration xml_settings(const std::string& begin, const std::string& end, uint64_t block_size,
                           bool is_slow) {
  return input_settings("streaming.StreamInputFormat", block_size,
                        {{"stream.recordreader.class", "StreamXmlRecordReader"},
                         {"stream.recordreader.begin", begin},
                         {"stream.recordreader.end", end},
                         {"stream.recordreader.slowmatch", is_slow ? "true" : "false"}});
}

TEST_CASE("each record of a fixed length is read once, and a partial one fails") {
  const Folder folder;
  Random random(1);
  for (int round = 0; round < 100; ++round) {
    const size_t length = 2 + random() % 9;
    std::string bytes = random_text(random, round == 0 ? 600'000 : 80, "ab\n\xff");
    bytes.resize(bytes.size() / length * length);
    Pairs expected;
    for (size_t at = 0; at < bytes.size(); at += length) {
      append_text(expected.emplace_back(std::to_string(at), "").second, Type::kBytes,
                  bytes.substr(at, length));
    }
    const Configuration conf =
        input_settings("mapred.FixedLengthInputFormat", round == 0 ? 300'000 : 1 + random() % 20,
                       {{"fixedlengthinputformat.record.length", std::to_string(length)}});
    CHECK((records_of(folder.write("in", bytes), conf) == expected));
    CHECK((records_of(folder.write("in.zst", packed(bytes, *codec_by_suffix(".zst"))), conf) == expected));
    CHECK_FAILS_WITH("in: Partial record(length = 1)", records_of(folder.write("in", bytes + "x"), conf));
  }
  CHECK_FAILS_WITH("fixedlengthinputformat.record.length",
                   make_input_format(input_settings("mapred.FixedLengthInputFormat")));
}

TEST_CASE("each XML record is read once, for any split size") {
  const Folder folder;
  Random random(2);
  for (int round = 0; round < 200; ++round) {
    const bool is_slow = round % 2 == 1;
    const bool is_large = round < 2;
    const auto filler = [&] {
      return random_text(random, is_large ? 50'000 : 6, "<<x\n/") +
             (is_slow && random() % 2 ? "<![CDATA[<p></p>]]]>" : "");
    };
    std::string text;
    Pairs expected;
    for (int count = 0; count < 6; ++count) {
      expected.emplace_back((is_slow ? "<p id='" + std::to_string(count) + "'>" : "<p>") + filler() + "</p>",
                            "");
      text += filler() + expected.back().first;
    }
    const Configuration conf = xml_settings(is_slow ? "<p( [^>]*)?>" : "<p>", "</p>",
                                            1 + random() % (is_large ? 300'000 : 30), is_slow);
    CAPTURE(round);
    CHECK((records_of(folder.write("in.xml", text), conf) == expected));
  }
}

TEST_CASE("XML that gives less than it holds is warned about") {
  const Folder folder;
  const Configuration conf = xml_settings("<p>", "</p>", 100, false);
  CHECK(records_of(folder.write("open.xml", "<p>1</p><p>2"), conf).size() == 1);
  CHECK(was_logged("no </p> closes it"));
  CHECK(records_of(folder.write("none.xml", "<p id='1'></p>"), conf).empty());
  CHECK(was_logged("the begin mark <p> is not in it"));
  CHECK(records_of(folder.write("in.gz", packed("<p>1</p>", *codec_by_suffix(".gz"))), conf).size() == 1);
  CHECK(was_logged("StreamXmlRecordReader does not decompress"));
}

TEST_CASE("a record reader replaces the key-value format, but is unused beside the text format") {
  const Folder folder;
  const std::string path = folder.write("in.xml", "a<p></p>");
  Configuration conf = xml_settings("<p>", "</p>", 100, false);
  conf.set("mapred.input.format.class", "KeyValueTextInputFormat");
  CHECK(records_of(path, conf) == Pairs{{"<p></p>", ""}});
  conf.set("mapred.input.format.class", "TextInputFormat");
  CHECK(records_of(path, conf) == Pairs{{"0", "a<p></p>"}});
  CHECK(was_logged("StreamXmlRecordReader is not used"));
}

TEST_CASE("XML marks that are missing or malformed are refused") {
  CHECK_FAILS_WITH("stream.recordreader.end", make_input_format(xml_settings("<p>", "", 100, false)));
  CHECK_FAILS_WITH("no regular expression", make_input_format(xml_settings("<p[>", "</p>", 100, true)));
}

}  // namespace
}  // namespace pipes::test
