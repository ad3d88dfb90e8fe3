// Output formats, and the output of Hadoop's maps.
#include "format/map_output.h"
#include "format/output_format.h"
#include "os/file.h"
#include "reading.h"

namespace pipes::test {
namespace {

const std::string kCompress = "mapreduce.output.fileoutputformat.compress";
const Pair kSequenceOutput{"mapred.output.format.class", "org.apache.hadoop.mapred.SequenceFileOutputFormat"};

std::string part_of(const Pairs& pairs, const Configuration& conf, Schema schema = {}) {
  StringSink sink;
  write_all(pairs, *make_output_format(conf).open(sink, schema));
  return sink.bytes;
}

std::string with_partitions(const std::string& path, const Configuration& conf = {}) {
  const std::unique_ptr<RecordSource> source = read_map_output(path, conf);
  std::string lines;
  for (Batch batch; !(batch = source->read()).empty();) {
    for (size_t i = 0; i < batch.records.size(); ++i) {
      lines += std::to_string(batch.partitions[i]) + "\t";
      lines += as_lines({Pair(batch.records[i].key, batch.records[i].value)});
    }
  }
  return lines;
}

TEST_CASE("text output keeps the separator beside an empty field, and drops it beside a null one") {
  const Configuration conf = settings({{"mapreduce.output.textoutputformat.separator", "::"}});
  CHECK(part_of({{"k", ""}, {"", "v"}}, conf) == "k::\n::v\n");
  CHECK(part_of({{"", "\x05"}}, conf, {Type::kNull, Type::kVInt}) == "5\n");
  CHECK(part_of({{"", ""}}, conf, {Type::kNull, Type::kNull}).empty());
}

TEST_CASE("a compressed part reads back by its suffix, even an empty one") {
  const Folder folder;
  for (const std::string_view codec : codec_class_names()) {
    const Configuration conf = settings({{kCompress, "true"}, {kCompress + ".codec", std::string(codec)}});
    for (const Pairs& pairs : {Pairs(), Pairs(100, {"key", "value"})}) {
      const std::string path =
          folder.write("part" + make_output_format(conf).suffix.value_or(""), part_of(pairs, conf));
      CHECK(records_of(path, input_settings("mapred.KeyValueTextInputFormat")) == pairs);
    }
  }
  CHECK(make_output_format(settings({{kCompress, "true"}})).suffix == ".deflate");
}

TEST_CASE("SequenceFile output says its compression in the header") {
  for (const auto& [type, flags] : Pairs{{"NONE", {0, 0}}, {"RECORD", {1, 0}}, {"BLOCK", {1, 1}}}) {
    CHECK(part_of({}, settings({kSequenceOutput, {kCompress, "true"}, {kCompress + ".type", type}}))
              .substr(56, 2) == flags);
  }
}

TEST_CASE("null output makes no file") {
  CHECK(!make_output_format(
             settings({{kSequenceOutput.first, "org.apache.hadoop.mapred.lib.NullOutputFormat"}}))
             .suffix);
}

TEST_CASE("bad output settings are refused before anything is written") {
  CHECK_FAILS_WITH("my.Codec",
                   make_output_format(settings({{kCompress, "true"}, {kCompress + ".codec", "my.Codec"}})));
  CHECK_FAILS_WITH(
      "NONE, RECORD or BLOCK",
      make_output_format(settings({kSequenceOutput, {kCompress, "true"}, {kCompress + ".type", "block"}})));
}

TEST_CASE("the output of Hadoop's maps is read with its partitions") {
  CHECK(with_partitions(kData + "map-plain.out") == read_file(kData + "map-plain.out.txt"));
  CHECK(with_partitions(kData + "map-deflate.out", settings({{"mapreduce.map.output.compress", "true"}})) ==
        read_file(kData + "map-deflate.out.txt"));
  CHECK_FAILS_WITH("set mapreduce.map.output.compress=true", with_partitions(kData + "map-deflate.out"));
}

TEST_CASE("any damage to a map's output or its index is an error") {
  const Folder folder;
  const Pairs files = {{"file.out", read_file(kData + "map-plain.out")},
                       {"file.out.index", read_file(kData + "map-plain.out.index")}};
  for (const auto& [name, bytes] : files) folder.write(name, bytes);
  for (const Pair& file : files) {
    for (size_t at = 0; at < file.second.size(); ++at) {
      std::string changed = file.second;
      changed[at] ^= 1;
      for (const std::string& damaged : {changed, file.second.substr(0, at)}) {
        folder.write(file.first, damaged);
        CHECK_FAILS_WITH(file.first, with_partitions(folder.path() + "/file.out"));
      }
    }
    folder.write(file.first, file.second);
  }
}

}  // namespace
}  // namespace pipes::test
