#include "format/stream_spotter.h"

#include "format/failed_stage.h"
#include "os/file.h"
#include "record/stream.h"
#include "support/support.h"

namespace pipes {
namespace {

bool is_spotted(std::string_view bytes, size_t piece_bytes) {
  StreamSpotter spotter;
  for (size_t at = 0; at < bytes.size(); at += piece_bytes) {
    if (spotter.spots_stream(bytes.substr(at, piece_bytes))) return true;
  }
  return spotter.spots_stream("");
}

TEST_CASE("a stream is spotted by its start, a header, a failure or its end, however the bytes arrive") {
  const std::string stream = read_file("samples/stream-1");
  StringSink failure;
  write_stream_failure(failure, describe_failed_stage("pipes-child", Error("no")));
  for (const std::string& sign : {stream.substr(0, 8), stream.substr(0, 16), stream.substr(8, 40),
                                  failure.bytes, stream.substr(stream.size() - 17)}) {
    for (size_t piece_bytes = 1; piece_bytes < 150; ++piece_bytes)
      REQUIRE(is_spotted(std::string(99, 'x') + sign, piece_bytes));
  }
}

TEST_CASE("no other bytes are taken for a stream") {
  test::Random random(1);
  std::string bytes = "\x89PIPES\n\x01 is the start\n";
  while (bytes.size() < 100'000)
    (bytes += "HEFx"[random() % 4])
        .append(random() % 6, '\xff')
        .append(random() % 14, static_cast<char>(random()));
  CHECK_FALSE(is_spotted(bytes, 1000));
}

}  // namespace
}  // namespace pipes
