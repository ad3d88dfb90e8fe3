#include "order/partitioner.h"

#include "base/utf8.h"
#include "format/sequence_file.h"
#include "support/content.h"
#include "support/plain_key_fields.h"
#include "support/settings.h"

namespace pipes::test {
namespace {

constexpr uint32_t kMany = 1'000'003;

Configuration with_class(const std::string& name, Pairs pairs = {}) {
  pairs.emplace_back("mapred.partitioner.class", "org.apache.hadoop.mapred.lib." + name);
  return settings(pairs);
}

uint32_t partition_of(const Configuration& conf, const std::string& key, uint32_t reduces = kMany,
                      Type type = Type::kText) {
  const std::string padded = key + std::string(kPaddingBytes, '\xfe');
  const Record record{{padded.data(), key.size()}, {}};
  uint32_t partition = 0;
  make_partitioner(conf, type, reduces)->partition({&record, 1}, {&partition, 1});
  return partition;
}

uint32_t plain_hash(const std::string& bytes, uint32_t hash) {
  for (const unsigned char byte : bytes) hash = hash * 31 + byte - (byte < 128 ? 0 : 256);
  return hash & 0x7fffffff;
}

std::string write_split_points(const Folder& folder, const std::vector<std::string>& keys) {
  Pairs pairs;
  for (const std::string& key : keys) pairs.emplace_back(key, "");
  StringSink sink;
  write_all(pairs, *write_sequence_file(sink, {Type::kText, Type::kNull}, {}));
  return folder.write("points", sink.bytes);
}

TEST_CASE("a text key of any length goes where its hash of signed bytes says") {
  Random random(1);
  for (int i = 0; i < 3000; ++i) {
    const std::string key = random_text(random, 70, "az\x7f\x80\xff");
    const auto reduces = static_cast<uint32_t>(2 + (random() >> (33 + random() % 31)));
    CHECK(partition_of({}, key, reduces) == plain_hash(key, 1) % reduces);
  }
}

TEST_CASE("a number hashes to its low 32 bits") {
  CHECK(partition_of({}, content(int64_t{0x700000005}), kMany, Type::kLong) == 5);
  CHECK(partition_of({}, content(-2), kMany, Type::kInt) == 0x7ffffffe % kMany);
  CHECK(partition_of({}, vint_content(300), kMany, Type::kVInt) == 300);
  CHECK(partition_of({}, content(1.0F), kMany, Type::kFloat) == 0x3f800000 % kMany);
  CHECK(partition_of({}, content(1.0), kMany, Type::kDouble) == 0);
  CHECK(partition_of({}, "", kMany, Type::kNull) == 0);
}

TEST_CASE("key fields feed one hash, after bad UTF-8 is replaced") {
  Random random(2);
  for (int i = 0; i < 3000; ++i) {
    const PlainKeyFields plain(random);
    const std::string key = plain.random_key(random);
    std::string picked;
    for (const PlainRange& range : plain.ranges) picked += plain.pick(repair_utf8(key), range).value_or("");
    const Configuration conf =
        with_class("KeyFieldBasedPartitioner", {{"mapred.text.key.partitioner.options", plain.options},
                                                {"map.output.key.field.separator", plain.separator}});
    CHECK_MESSAGE(partition_of(conf, key) == plain_hash(picked, 0) % kMany, plain.options, " on ", key);
  }
}

TEST_CASE("without options, key fields hash the UTF-16 of the printed key") {
  const Configuration conf = with_class("KeyFieldBasedPartitioner");
  CHECK(partition_of(conf, "😀") == (0xd83d * 31 + 0xde00) % kMany);
  CHECK(partition_of(conf, content(12), kMany, Type::kInt) == '1' * 31 + '2');
}

TEST_CASE("the binary partitioner hashes a slice") {
  const Configuration conf = with_class(
      "BinaryPartitioner",
      {{"mapred.binary.partitioner.left.offset", "-3"}, {"mapred.binary.partitioner.right.offset", "-2"}});
  CHECK(partition_of(conf, "abcde") == plain_hash("cd", 1));
  CHECK(partition_of(conf, "") == 1);
  CHECK_FAILS_WITH("before the start of the key 'ab'", partition_of(conf, "ab"));
  CHECK_FAILS_WITH("cannot take keys of", partition_of(conf, content(1), 2, Type::kInt));
}

TEST_CASE("a key goes after every split point that is not above it, and the points may be shipped") {
  const Folder folder;
  const std::string shipped = write_split_points(folder, {"g", "p"}) + "#_partition.lst";
  const Configuration conf = with_class("TotalOrderPartitioner", {{"mapred.cache.files", shipped}});
  CHECK(partition_of(conf, "fzz", 3) == 0);
  CHECK(partition_of(conf, "g", 3) == 1);
  CHECK(partition_of(conf, "é", 3) == 2);
  CHECK_FAILS_WITH("expected 1 key, one fewer than reducers, got more", partition_of(conf, "a", 2));
  CHECK_FAILS_WITH("expected 3 keys, one fewer than reducers, got 2", partition_of(conf, "a", 4));
  CHECK_FAILS_WITH("but the map's keys are", partition_of(conf, "a", 3, Type::kBytes));
}

TEST_CASE("split points must rise under the comparator, and may be searched with it") {
  const Folder folder;
  Configuration conf =
      with_class("TotalOrderPartitioner",
                 {{"mapreduce.totalorderpartitioner.path", write_split_points(folder, {"9", "10"})}});
  CHECK_FAILS_WITH("key 2 is not above", partition_of(conf, "9", 3));
  conf.set("mapred.output.key.comparator.class", "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator");
  conf.set("mapred.text.key.comparator.options", "-n");
  CHECK_FAILS_WITH("naturalorder=false", partition_of(conf, "9", 3));
  conf.set("mapreduce.totalorderpartitioner.naturalorder", "false");
  CHECK(partition_of(conf, "9.5", 3) == 1);
}

TEST_CASE("partitioner options without their class get one warning") {
  const Configuration conf =
      settings({{"num.key.fields.for.partition", "1"}, {"mapred.text.key.partitioner.options", "-k1"}});
  CHECK(log_of([&] { check_partitioner(conf); }) ==
        "mapreduce.partition.keypartitioner.options has no effect without -partitioner "
        "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner\n");
}

}  // namespace
}  // namespace pipes::test
