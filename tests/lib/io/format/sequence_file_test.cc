#include "format/sequence_file.h"

#include <set>

#include "os/file.h"
#include "reading.h"

namespace pipes::test {
namespace {

const std::string kAuto = "streaming.AutoInputFormat";  // The one that cuts a SequenceFile as small as asked.

std::string written(const Pairs& pairs, SequenceCompression compression, Schema schema = {},
                    size_t batch_size = 7) {
  StringSink sink;
  const Configuration conf = settings({{"io.seqfile.compress.blocksize", "300"}});
  write_all(pairs, *write_sequence_file(sink, schema, conf, compression), batch_size);
  return sink.bytes;
}

Pairs read_back(const std::string& bytes, size_t step = 1 << 20) {
  TrickleSource source(bytes, step);
  return read_all(*read_sequence_file(source, "x.seq"));
}

Pairs random_pairs(Random& random, size_t count, size_t max_size) {
  Pairs pairs(count);
  for (Pair& pair : pairs)
    pair = {random_text(random, 9, "ab\xff"), random_text(random, max_size, "abcdefg\n\xff")};
  return pairs;
}

TEST_CASE("the SequenceFiles that Hadoop wrote are read, whole and in splits of any size") {
  size_t files = 0;
  for (const std::string& name : list_folder(kData)) {
    if (!name.ends_with(".seq")) continue;
    CAPTURE(name);
    ++files;
    const std::string expected = read_file(kData + name + ".txt");
    CHECK(as_lines(spelt(*read_sequence_file(kData + name, Configuration()))) == expected);
    CHECK(as_lines(records_of(kData + name, input_settings("mapred.SequenceFileAsTextInputFormat"))) ==
          expected);
    for (const uint64_t size : {13, 39, 78, 121, 1000})
      CHECK(as_lines(records_of(kData + name, input_settings(kAuto, size))) == expected);
  }
  CHECK(files == 19);
}

TEST_CASE("a SequenceFile round-trips in every compression, and its splits hold each record once") {
  const Folder folder;
  Random random(1);
  std::vector<SequenceCompression> compressions(1);
  for (const std::string_view name : codec_class_names()) {
    for (const bool in_blocks : {false, true}) compressions.push_back({&codec_named(name), in_blocks});
  }
  for (const SequenceCompression compression : compressions) {
    CAPTURE(std::string(compression.codec != nullptr ? compression.codec->name : "plain"));
    CAPTURE(compression.in_blocks);
    CHECK(read_back(written({}, compression)).empty());
    const Pairs pairs =
        compression.in_blocks ? random_pairs(random, 200, 40) : random_pairs(random, 100, 12'000);
    const std::string bytes = written(pairs, compression);
    CHECK((read_back(bytes, 1 + random() % 500) == pairs));
    CHECK((written(pairs, compression, {}, 3) == bytes));
    const Configuration conf = input_settings(kAuto, 20 + random() % (bytes.size() / 4));
    CHECK((records_of(folder.write("in", bytes), conf) == pairs));

    const Pairs nothings(3);
    CHECK(read_back(written(nothings, compression, {Type::kNull, Type::kNull})) == nothings);
  }
}

TEST_CASE("a SequenceFile that holds another is split at its own markers") {
  const Folder folder;
  Random random(2);
  const Pairs pairs(3, {"name", written(random_pairs(random, 100, 5000), {})});
  CHECK((records_of(folder.write("in", written(pairs, {})), input_settings(kAuto, 50'000)) == pairs));
}

TEST_CASE("a SequenceFile that is cut fails, unless the cut is between records or blocks") {
  for (const std::string name : {"rows-plain.seq", "rows-record-snappy.seq", "rows-block-gzip.seq"}) {
    CAPTURE(name);
    const std::string whole = read_file(kData + name);
    const Pairs all = read_back(whole);
    std::multiset<size_t> counts;
    for (size_t size = 0; size < 2400; ++size) {
      Pairs some;
      const std::string error = error_of([&] { some = read_back(whole.substr(0, size)); });
      if (error == "no error") {
        CHECK(std::equal(some.begin(), some.end(), all.begin()));
        counts.insert(some.size());
      } else {
        CHECK(error.starts_with(size < 3
                                    ? "cannot read x.seq: not a SequenceFile"
                                    : "cannot read x.seq: it is cut short at byte " + std::to_string(size)));
      }
    }
    CHECK(counts.size() > 2);
    for (const size_t count : counts) CHECK(counts.count(count) <= 2);  // Before a marker, and after it.
  }
}

TEST_CASE("damage to a SequenceFile's framing is named") {
  const std::string whole = written({{"k", "v"}}, {});
  const auto with = [&](size_t at, const std::string& bytes) {
    return std::string(whole).replace(at, bytes.size(), bytes);
  };
  CHECK_FAILS_WITH("version 4", read_back(with(3, "\4")));
  CHECK_FAILS_WITH("org.apache.hadoop.io.Tent", read_back(with(28, "n")));
  CHECK_FAILS_WITH("over the limit of 512 MiB, at byte 78", read_back(with(78, "\x7f")));
  CHECK_FAILS_WITH("a key is longer than its record", read_back(with(82, "\1")));
  CHECK_FAILS_WITH("at byte 78", read_back(with(86, "\5")));
  CHECK_FAILS_WITH("sync marker is damaged, at byte 90", read_back(whole + std::string(20, '\xff')));
}

TEST_CASE("the binary view takes any class, and the text view repairs UTF-8") {
  const Folder folder;
  std::string bytes = written({{"k", "\xff"}}, {});
  CHECK(records_of(folder.write("in", bytes), input_settings("mapred.SequenceFileAsTextInputFormat")) ==
        Pairs{{"k", "\xEF\xBF\xBD"}});
  bytes[28] = 'n';
  CHECK(records_of(folder.write("in", bytes), input_settings("mapred.SequenceFileAsBinaryInputFormat")) ==
        Pairs{{"01 6b", "01 ff"}});
}

TEST_CASE("a folder in the input stands for the data of a MapFile") {
  const Folder folder;
  folder.write("part-00000/data", written({{"k", "v"}}, {}));
  folder.write("part-00000/index", "ignored");
  CHECK(records_of(folder.path(), input_settings("mapred.SequenceFileInputFormat")) == Pairs{{"k", "v"}});
}

TEST_CASE("SequenceFiles combine only if their types agree") {
  const Configuration conf = input_settings("mapred.lib.CombineSequenceFileInputFormat");
  CHECK(records_of(kData + "rows-{plain,block-lz4}.seq", conf).size() == 400);
  CHECK_FAILS_WITH("its types are not those of", records_of(kData + "{int-long,text-text}.seq", conf));
}

}  // namespace
}  // namespace pipes::test
