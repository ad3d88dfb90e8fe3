#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/file.h"
#include "reading.h"

namespace pipes::test {
namespace {

const std::string kText = "mapred.TextInputFormat";
const std::string kDelimiterKey = "textinputformat.record.delimiter";

// The offsets and records of a whole text, found the slow way.
Pairs lines_of(const std::string& text, const std::string& delimiter = "") {
  Pairs lines;
  for (size_t at = text.starts_with("\xEF\xBB\xBF") ? 3 : 0; at < text.size();) {
    const size_t end =
        std::min(delimiter.empty() ? text.find_first_of("\r\n", at) : text.find(delimiter, at), text.size());
    lines.emplace_back(std::to_string(lines.empty() ? 0 : at), text.substr(at, end - at));
    at = end + (!delimiter.empty() ? delimiter.size() : text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  }
  return lines;
}

TEST_CASE("each line is read once, for any line ends and split size") {
  const Folder folder;
  Random random(1);
  for (int round = 0; round < 400; ++round) {
    const bool is_large = round % 100 == 0;
    const std::string text =
        (round % 3 == 0 ? "\xEF\xBB\xBF" : "") +
        random_text(random, is_large ? 700'000 : 60, round % 2 ? "ab\r\n" : "abcdefghijklmno\r\n");
    const Configuration conf = input_settings(kText, 1 + random() % (is_large ? 400'000 : 12));
    CAPTURE(round);
    CHECK((records_of(folder.write("in", text), conf) == lines_of(text)));
  }
}

TEST_CASE("each record is read once for any delimiter, even one that overlaps itself") {
  const Folder folder;
  Random random(2);
  for (int round = 0; round < 600; ++round) {
    const std::string delimiter = "a" + random_text(random, 3, "a\n");
    const bool is_run = round % 200 == 0;
    const std::string text = is_run ? "x" + std::string(20'000, 'a') : random_text(random, 60, "aaa\n\nx");
    const Configuration conf = input_settings(kText, is_run ? 4999 : 1 + random() % 12,
                                              {{kDelimiterKey, is_run ? "aaa" : delimiter}});
    CAPTURE(round);
    CHECK((records_of(folder.write("in", text), conf) == lines_of(text, conf.get(kDelimiterKey))));
  }
}

TEST_CASE("records longer than the buffer cross splits whole") {
  const Folder folder;
  const std::string text = "a<>\n" + std::string(600'000, 'b') + "<>\r\nc";
  for (const std::string delimiter : {"", "<>"}) {
    CHECK(
        (records_of(folder.write("in", text), input_settings(kText, 100'000, {{kDelimiterKey, delimiter}})) ==
         lines_of(text, delimiter)));
  }
}

TEST_CASE("each line of a bzip2 file is read once, for any blocks and split size") {
  const Folder folder;
  Random random(3);
  const Codec& bzip2 = *codec_by_suffix(".bz2");
  for (int round = 0; round < 60; ++round) {
    const std::string delimiter = round % 3 == 0 ? "ab" : round % 10 == 1 ? "aa" : "";
    std::string text;
    std::string streams;
    for (int count = 0; count < 6; ++count) {
      const std::string more = random_text(random, 8, "ab\r\n");
      text += more;
      streams += packed(more, bzip2);
    }
    const Configuration conf = input_settings(kText, 1 + random() % 90, {{kDelimiterKey, delimiter}});
    CAPTURE(round);
    CHECK(values_of(records_of(folder.write("in.bz2", streams), conf)) ==
          values_of(lines_of(text, delimiter)));
  }
}

TEST_CASE("bzip2 blocks that start inside a byte are shared among splits") {
  const Folder folder;
  const std::string plain = folder.write("in", output_of("seq 90000"));
  const std::string whole = output_of("bzip2 -1 <" + plain);
  const Configuration conf = input_settings(kText, whole.size() / 7);
  const std::string path = folder.write("in.bz2", whole);
  CHECK(splits_of(path, conf).size() == 7);
  CHECK((values_of(records_of(path, conf)) == values_of(lines_of(read_file(plain)))));

  std::string damaged = whole;
  damaged[whole.size() / 2] ^= 1;
  CHECK_FAILS_WITH("a block is damaged", records_of(folder.write("in.bz2", damaged), conf));
}

TEST_CASE("a bzip2 file that is cut inside a stream fails, however it is split") {
  const Folder folder;
  const std::string one = packed("one\ntwo\n", *codec_by_suffix(".bz2"));
  for (size_t size = 1; size < 2 * one.size(); ++size) {
    if (size == one.size()) continue;
    const std::string path = folder.write("cut.bz2", (one + one).substr(0, size));
    for (const uint64_t block_size : {7, 30})
      CHECK_FAILS_WITH("cut.bz2: Unexpected end", records_of(path, input_settings(kText, block_size)));
  }
  CHECK_FAILS_WITH("not a bzip2 file", records_of(folder.write("text.bz2", "plain text, in several splits"),
                                                  input_settings(kText, 7)));
}

TEST_CASE("the values of a batch lie side by side, as in the file") {
  const Folder folder;
  const Configuration conf;
  const auto reader = make_input_format(conf)->open(splits_of(folder.write("in", "one\ntwo\n"), conf)[0]);
  const Batch batch = reader->read();
  REQUIRE(batch.records.size() == 2);
  CHECK(std::string_view(batch.records[0].value.data(), 8) == "one\ntwo\n");
  CHECK(reader->bytes_read() == 8);
}

TEST_CASE("key and value part at the first character of the separator") {
  const Folder folder;
  const Configuration conf =
      input_settings("mapred.KeyValueTextInputFormat", 4, {{"key.value.separator.in.input.line", "=:"}});
  CHECK(records_of(folder.write("in", "a=:1=2\r\nall key\n=v"), conf) ==
        Pairs{{"a", ":1=2"}, {"all key", ""}, {"", "v"}});
}

TEST_CASE("a line that reaches the length limit is dropped with a warning") {
  const Folder folder;
  const Configuration conf =
      input_settings(kText, 6, {{"mapreduce.input.linerecordreader.line.maxlength", "5"}});
  CHECK(records_of(folder.write("in", "long\nabc\nabc\r\nab\r\nlast"), conf) ==
        Pairs{{"5", "abc"}, {"14", "ab"}, {"18", "last"}});
  CHECK(was_logged("line.maxlength is 5: one of 5 bytes at byte 0"));
}

TEST_CASE("UTF-16 and misnamed gzip are cut as bytes, with a warning that names the cause") {
  const Folder folder;
  CHECK(records_of(folder.write("wide.txt", std::string("\xFF\xFEx\0\n\0", 6)), {}).size() == 2);
  CHECK(was_logged("wide.txt is cut into lines byte by byte, as on Hadoop, but it looks like UTF-16"));
  records_of(folder.write("a.gzip", read_file(kData + "lines.gz")), {});
  CHECK(was_logged("only the suffix .gz"));
}

TEST_CASE("each map gets N lines, of a compressed file too") {
  const Folder folder;
  Random random(4);
  for (int round = 0; round < 100; ++round) {
    const std::string text = "x" + random_text(random, 40, "ab\r\n");
    const size_t lines = 1 + random() % 4;
    const Configuration conf =
        input_settings("mapred.lib.NLineInputFormat", 8,
                       {{"mapreduce.input.lineinputformat.linespermap", std::to_string(lines)}});
    const std::string path =
        round % 2 ? folder.write("in", text) : folder.write("in.gz", packed(text, *codec_by_suffix(".gz")));
    const Pairs expected = lines_of(text);
    CHECK(records_of(path, conf) == expected);
    const std::vector<Split> splits = splits_of(path, conf);
    CHECK(splits.size() == (expected.size() + lines - 1) / lines);
    CHECK(read_all(*make_input_format(conf)->open(splits[0])).size() == std::min(lines, expected.size()));
  }
}

TEST_CASE("a first split of one empty line is read twice, as on Hadoop, with a warning") {
  const Folder folder;
  CHECK(records_of(folder.write("in", "\na\n"), input_settings("mapred.lib.NLineInputFormat")).size() == 3);
  CHECK(was_logged("gives such a line to two maps"));
}

TEST_CASE("combined splits hold each line once") {
  const Folder folder;
  Random random(5);
  for (int round = 0; round < 60; ++round) {
    Pairs expected;
    for (const std::string name : {"a", "b.gz", "c", "d"}) {
      const std::string text = random_text(random, 40, "abc\r\n");
      folder.write(name, name == "b.gz" ? packed(text, *codec_by_suffix(name)) : text);
      for (const Pair& line : lines_of(text)) expected.push_back(line);
    }
    const Configuration conf =
        input_settings("mapred.lib.CombineTextInputFormat", 8,
                       {{"mapreduce.input.fileinputformat.split.maxsize", std::to_string(round)}});
    CHECK(records_of(folder.path(), conf) == expected);
    if (round == 0) CHECK(splits_of(folder.path(), conf).size() == 1);
  }
}

TEST_CASE("a file that changes after it was listed fails with its name") {
  const Folder folder;
  const Configuration conf;
  const std::string path = folder.write("in.txt", std::string(1'000'000, '\n'));
  const Split split = splits_of(path, conf)[0];
  const auto reader = make_input_format(conf)->open(split);
  reader->read();

  std::string words = "in.txt: it has changed";
  SUBCASE("by shrinking") { REQUIRE(truncate(path.c_str(), 500'000) == 0); }
  SUBCASE("by growing") { File::append_to(path).write("more"); }
  SUBCASE("in place") {
    const timespec times[] = {{1, 0}, {1, 0}};
    REQUIRE(utimensat(AT_FDCWD, path.c_str(), times, 0) == 0);
  }
  SUBCASE("by going away") {
    remove_tree(path);
    words = "in.txt: it has been removed";
  }
  CHECK_FAILS_WITH(words, while (!reader->read().empty()){});
  CHECK_FAILS_WITH(words, make_input_format(conf)->open(split));
}

}  // namespace
}  // namespace pipes::test
