#include "record/stream.h"

#include "support/support.h"

namespace pipes::test {
namespace {

const Pairs kFirst = {{"a", "1"}, {"a", "1"}, {"", ""}, {std::string("\0\n\t\xff", 4), "x"}};
const Pairs kSecond = {{"b", "2"}};

void write_segment(ByteSink& sink, const Pairs& pairs, const SegmentHeader& header = {}) {
  Counters counters;
  counters.add({"Mine", "records"}, std::ssize(pairs));
  SegmentWriter writer(sink, header, counters);
  write_all(pairs, writer);
}

std::string stream_of(const std::vector<Pairs>& segments) {
  StringSink sink;
  write_stream_start(sink);
  for (const Pairs& pairs : segments) write_segment(sink, pairs);
  write_stream_end(sink);
  return sink.bytes;
}

std::vector<Pairs> segments_of(const std::string& bytes, size_t step = 1 << 20) {
  TrickleSource source(bytes, step);
  InputBuffer input(source);
  StreamReader reader(input, "the file");
  std::vector<Pairs> segments;
  while (reader.next_segment()) segments.push_back(read_all(reader));
  return segments;
}

// The start, and then each frame.
std::vector<std::string> frames_of(const std::string& bytes) {
  std::vector<std::string> frames = {bytes.substr(0, 8)};
  for (size_t at = 8; at < bytes.size(); at += frames.back().size())
    frames.push_back(bytes.substr(at, 17 + get_big_endian<uint32_t>(&bytes[at + 5])));
  return frames;
}

TEST_CASE("a stream gives back any records, in their segments, however its bytes arrive") {
  Random random(1);
  for (const size_t longest : {0, 3, 200, 300'000}) {
    std::vector<Pairs> segments(4);
    for (Pairs& pairs : segments) {
      for (size_t count = random() % (longest > 200 ? 3 : 2000); count > 0; --count)
        pairs.emplace_back(random_text(random, longest, {"\0\xff", 2}), random_text(random, longest, "\t\n"));
    }
    CHECK(segments_of(stream_of(segments), 1 + random() % 5000) == segments);
  }
  CHECK(segments_of(stream_of({})).empty());
}

TEST_CASE("a segment keeps its header, its records' partitions and its counters") {
  const SegmentHeader header{{Type::kBytes, Type::kNull}, 5, 7, "name\xff", {{{"a.key", "-k1"}}}, true};
  const std::vector<Record> records(3, {std::string_view(kSecond[0].first), {}});
  const std::vector<uint32_t> partitions = {1, 1, 4};
  Counters counters;
  counters.add({"Mine", "records"}, 3);
  StringSink sink;
  write_stream_start(sink);
  SegmentWriter writer(sink, header, counters);
  BatchBuilder padded;
  for (const Record& record : records) padded.add(record.key, record.value);
  writer.write({padded.take().records, partitions});
  writer.finish();
  write_stream_end(sink);

  StringSource source(sink.bytes);
  InputBuffer input(source);
  StreamReader reader(input, "the file");
  REQUIRE(reader.next_segment());
  const SegmentHeader& read = reader.header();
  CHECK(std::tie(read.schema, read.partitions, read.task, read.split, read.order, read.is_alone) ==
        std::tie(header.schema, header.partitions, header.task, header.split, header.order, header.is_alone));
  std::vector<uint32_t> found;
  for (Batch batch; !(batch = reader.read()).empty();)
    found.insert(found.end(), batch.partitions.begin(), batch.partitions.end());
  CHECK(found == partitions);
  CHECK(reader.counters().dump_in(nullptr) == counters.dump_in(nullptr));
}

TEST_CASE("streams may be joined, but nothing else may follow one") {
  CHECK(segments_of(stream_of({kFirst}) + stream_of({kSecond})) == std::vector{kFirst, kSecond});
  CHECK_FAILS_WITH("expected the start of a record stream", segments_of(stream_of({kFirst}) + "\n"));
}

TEST_CASE("a stream that is cut anywhere says so") {
  const std::string whole = stream_of({kFirst, {}, kSecond});
  for (size_t size = 1; size < whole.size(); ++size)
    CHECK_FAILS_WITH("cut short", segments_of(whole.substr(0, size)));
}

TEST_CASE("one damaged byte anywhere is an error that names the file") {
  const std::string whole = stream_of({kFirst, kSecond});
  for (size_t at = 0; at < whole.size(); ++at) {
    for (const char flip : {'\x01', '\x80', '\xff'}) {
      std::string damaged = whole;
      damaged[at] = static_cast<char>(damaged[at] ^ flip);
      CHECK_FAILS_WITH("the file ", segments_of(damaged));
    }
  }
}

TEST_CASE("whole blocks that are lost, doubled or swapped are an error") {
  const std::string large(BlockWriter::kBlockBytes, 'x');
  const std::vector<std::string> frames = frames_of(stream_of({{{"a", large}, {"b", large}}}));
  REQUIRE(frames.size() == 6);
  for (const std::string_view order : {"01245", "0122345", "013245", "0145"}) {
    std::string bytes;
    for (const char digit : order) bytes += frames[digit - '0'];
    CHECK_FAILS_WITH("blocks are missing or out of order", segments_of(bytes));
  }
}

TEST_CASE("a failure frame gives its writer's message, even within a segment") {
  const std::vector<std::string> frames = frames_of(stream_of({kFirst}));
  StringSink sink;
  sink.write(frames[0] + frames[1] + frames[2]);
  write_stream_failure(sink, "map 3 failed");
  CHECK_THROWS_WITH_AS(segments_of(sink.bytes), "map 3 failed", UpstreamFailure);
}

TEST_CASE("a later version is refused by its number") {
  std::string bytes = stream_of({kFirst});
  bytes[7] = 2;
  CHECK_FAILS_WITH("version 2", segments_of(bytes));
}

}  // namespace
}  // namespace pipes::test
