#include <set>

#include "os/file.h"
#include "reading.h"
#include "wire/vint.h"

namespace pipes::test {
namespace {

const Codec& codec_of(const std::string& name) { return *codec_by_suffix(name); }

std::string unpacked(const std::string& bytes, const std::string& name, size_t step = 1 << 20) {
  TrickleSource source(bytes, step);
  StringSink sink;
  copy_bytes(*decompress_by_suffix(source, name), sink);
  return sink.bytes;
}

constexpr const char* kSuffixes[] = {".deflate", ".gz", ".bz2", ".snappy", ".lz4", ".zst"};

TEST_CASE("text that Hadoop compressed is read") {
  for (const std::string name :
       {"lines.deflate", "lines.gz", "lines.bz2", "lines.snappy", "lines.lz4", "blocks.snappy", "blocks.lz4",
        "chunks.snappy", "chunks.lz4", "nothing.snappy"}) {
    CAPTURE(name);
    for (const size_t step : {1, 1 << 20})
      CHECK(unpacked(read_file(kData + name), name, step) == read_file(kData + name + ".txt"));
  }
}

TEST_CASE("every codec round-trips streams that follow each other, however the bytes arrive") {
  Random random(1);
  for (const std::string suffix : kSuffixes) {
    for (int round = 0; round < 30; ++round) {
      CAPTURE(suffix);
      CAPTURE(round);
      std::string plain;
      std::string streams;
      for (int count = 0; count < 3; ++count) {
        const std::string more =
            random_text(random, round == 0 ? 600'000 : 1 << (round % 13), round % 2 ? "a" : "abc \n\xff");
        plain += more;
        streams += packed(more, codec_of(suffix));
      }
      CHECK((unpacked(streams, suffix, round == 0 ? 100'000 : 1 + random() % 40) == plain));

      StringSource source(streams);
      const std::unique_ptr<ByteSource> decoder = decompress(source, codec_of(suffix));
      std::string sipped;
      char sip[19];
      for (size_t size; (size = decoder->read(sip, 1 + random() % sizeof sip)) > 0;) sipped.append(sip, size);
      CHECK((sipped == plain));
    }
  }
}

TEST_CASE("compressed bytes do not depend on how the plain ones were cut into writes") {
  Random random(2);
  for (const std::string suffix : kSuffixes) {
    for (const size_t longest : {100, 10'000, 300'000}) {
      CAPTURE(suffix);
      CAPTURE(longest);
      const std::string plain = random_text(random, 600'000, "abc \n\xff");
      StringSink sink;
      const std::unique_ptr<ByteSink> writer = compress(sink, codec_of(suffix), Configuration());
      for (size_t at = 0, size = 0; at < plain.size(); at += size) {
        size = random() % longest;
        writer->write(std::string_view(plain).substr(at, size));
      }
      writer->finish();
      CHECK((sink.bytes == packed(plain, codec_of(suffix))));
    }
  }
}

TEST_CASE("deflated bytes do not depend on where the encoder lies in memory") {
  std::vector<std::unique_ptr<Encoder>> encoders(32);
  for (auto& encoder : encoders) encoder = codec_of(".gz").make_encoder(Configuration());
  Random random(3);
  size_t differing = 0;
  for (int round = 0; round < 500; ++round) {
    const std::string half = random_text(random, 250, "abcdefg\n");
    std::set<std::string> results;
    for (const auto& encoder : encoders) {
      StringSink sink;
      encoder->encode(half + half, true, sink);
      results.insert(sink.bytes);
    }
    differing += results.size() - 1;
  }
  CHECK(differing == 0);
}

TEST_CASE("a file that is cut anywhere but between streams is an error with its offset") {
  const std::string plain = read_file(kData + "lines.gz.txt").substr(0, 700);
  for (const std::string suffix : kSuffixes) {
    CAPTURE(suffix);
    const std::string one = packed(plain, codec_of(suffix));
    for (size_t size = 1; size < 2 * one.size(); ++size) {
      const std::string cut = (one + one).substr(0, size);
      if (size == one.size()) {
        CHECK(unpacked(cut, suffix) == plain);
      } else {
        CHECK_FAILS_WITH("Unexpected end of input stream, at byte " + std::to_string(size),
                         unpacked(cut, suffix));
      }
    }
  }
}

TEST_CASE("plain text under a codec's suffix is an error that blames the suffix") {
  for (const std::string suffix : kSuffixes) {
    CHECK_FAILS_WITH("Its suffix " + suffix + " chose", unpacked("not compressed at all\n", suffix));
    CHECK_FAILS_WITH("Its suffix " + suffix + " chose",
                     unpacked(packed("a", codec_of(suffix)) + "junk after it", suffix));
  }
  CHECK_FAILS_WITH("not a gzip file", unpacked("hi\n", ".GZ"));
  CHECK_FAILS_WITH("other bytes follow",
                   unpacked(packed("a", codec_of(".gz")) + std::string(1, '\0'), ".gz"));
  CHECK_FAILS_WITH("it is empty", unpacked("", ".gz"));
  CHECK(unpacked("", ".bz2").empty());
}

TEST_CASE("a changed byte never passes a codec that has a checksum") {
  const std::string plain = read_file(kData + "lines.gz.txt").substr(0, 400);
  for (const std::string suffix : {".deflate", ".gz", ".bz2", ".zst"}) {
    const std::string whole = packed(plain, codec_of(suffix));
    for (size_t at = 0; at < whole.size(); ++at) {
      std::string damaged = whole;
      damaged[at] ^= 0x10;
      std::string result = plain;
      error_of([&] { result = unpacked(damaged, suffix); });
      CHECK(result == plain);
    }
  }
}

TEST_CASE("damage that confuses the inflater's own count gets an offset within the file") {
  const std::string bytes("\xf8\x1f\x7a\x8b\x95\x1f\x8b\x8b\x0a\0\0\0\0\xf6\x29\x29\0\x8b\x3a", 19);
  CHECK_FAILS_WITH("byte 2", unpacked(bytes, ".deflate"));
}

TEST_CASE("a gzip header may have every optional field") {
  const std::string usual = packed("text", codec_of(".gz"));
  const std::string header("\x1f\x8b\x08\x1e\0\0\0\0\0\x03\x02\0xyname\0comment\0\x01\x7f", 29);
  for (const size_t step : {1, 100}) CHECK(unpacked(header + usual.substr(10), ".gz", step) == "text");
}

TEST_CASE("the gzip and bzip2 commands read what we write, and we what they write") {
  const Folder folder;
  const std::string path = kData + "lines.gz.txt";
  for (const auto& [command, suffix] : Pairs{{"gzip", ".gz"}, {"bzip2", ".bz2"}}) {
    const std::string ours = folder.write("ours", packed(read_file(path), codec_of(suffix)));
    CHECK(output_of(std::string(command).append(" -dc <").append(ours)) == read_file(path));
    CHECK(unpacked(output_of(std::string(command).append(" -c ").append(path)), suffix) == read_file(path));
  }
}

TEST_CASE("the frames of the lz4 command are read, with a warning that Hadoop would not") {
  const std::string frame(
      "\x04\x22\x4d\x18\x64\x40\xa7\x08\x00\x00\x80one\ntwo\n\x00\x00\x00\x00\x27\x01\xc4\x83", 27);
  const Folder folder;
  const Pairs lines = records_of(folder.write("a.lz4", frame + frame), {});
  CHECK(values_of(lines) == std::vector<std::string>{"one", "two", "one", "two"});
  CHECK(was_logged("frames of the lz4 command"));
  for (size_t size = 1; size < frame.size(); ++size)
    CHECK_FAILS_WITH("Unexpected end", unpacked(frame.substr(0, size), ".lz4"));
}

TEST_CASE("snappy and lz4 chunks fit the buffer that Hadoop decodes them in, even of noise") {
  Random random(2);
  std::string noise(20'000, '\0');
  for (char& byte : noise) byte = static_cast<char>(random());
  for (const std::string name : {"snappy", "lz4"}) {
    const std::string key = "io.compression.codec." + name + ".buffersize";
    const std::string bytes = packed(noise, codec_of("." + name), settings({{key, "1000"}}));
    CHECK((unpacked(bytes, "." + name) == noise));
    for (size_t at = 0; at < bytes.size(); at += 8 + get_big_endian<uint32_t>(&bytes[at + 4])) {
      CHECK(std::max(get_big_endian<uint32_t>(&bytes[at]), get_big_endian<uint32_t>(&bytes[at + 4])) <= 1000);
    }
    CHECK(packed("", codec_of("." + name)) == std::string(4, '\0'));
    CHECK_FAILS_WITH(key, packed("", codec_of("." + name), settings({{key, "0"}})));
  }
}

}  // namespace
}  // namespace pipes::test
