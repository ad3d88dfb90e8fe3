#include <algorithm>
#include <set>

#include "base/error.h"
#include "replay/replay.h"
#include "replay/script.h"
#include "report/report.h"
#include "support/support.h"

namespace pipes {
namespace {

struct Decoded {
  std::string lines;
  std::string error;
};

Decoded decode_bytes(const test::Folder& folder, std::string_view bytes) {
  StringSink sink;
  const std::string path = folder.write("file", bytes);
  const std::string error = test::error_of([&] { decode({path}, {}, sink); });
  remove_tree(path);
  return {sink.bytes, error};
}

TEST_CASE("every truncation of a dump gives what is whole, and one error") {
  const test::Folder folder;
  for (const char* sample :
       {"samples/pipes-1.dump", "samples/streaming-1.dump", "samples/streaming-2.dump"}) {
    const std::string bytes = read_file(sample);
    const Decoded whole = decode_bytes(folder, bytes);
    REQUIRE(whole.error == "no error");
    std::string lines;
    for (size_t size = 1; size < bytes.size(); ++size) {
      const Decoded cut = decode_bytes(folder, bytes.substr(0, size));
      INFO(sample, " cut at ", size, ": ", cut.error);
      REQUIRE(cut.error.find(fmt::format("is cut short at byte {}", size)) != std::string::npos);
      lines = cut.lines;
      if (const size_t unfinished = lines.find(" DATA "); unfinished != std::string::npos)
        lines.resize(lines.rfind('\n', unfinished) + 1);
      REQUIRE(whole.lines.starts_with(lines));
    }
    CHECK(std::ranges::count(lines, '\n') == std::ranges::count(whole.lines, '\n') - 1);  // All but END.
  }
}

TEST_CASE("a flipped bit in any byte of a dump is damage, and nothing wrong is shown") {
  const test::Folder folder;
  const std::string bytes = read_file("samples/streaming-2.dump");
  const std::string whole = decode_bytes(folder, bytes).lines;
  for (size_t at = 0; at < bytes.size(); ++at) {
    std::string changed = bytes;
    changed[at] = static_cast<char>(changed[at] ^ (1 << at % 8));
    const Decoded damaged = decode_bytes(folder, changed);
    INFO("at ", at, ": ", damaged.error);
    REQUIRE(damaged.error.find("is damaged at byte") != std::string::npos);
    REQUIRE(whole.starts_with(damaged.lines));
  }
}

TEST_CASE("every truncation of an uplink gives the messages before the cut") {
  const test::Folder folder;
  const std::string bytes = read_file("dumps/map-piped.up");
  const Decoded whole = decode_bytes(folder, bytes);
  int64_t clean_cuts = 0;
  for (size_t size = 1; size <= bytes.size(); ++size) {
    const Decoded cut = decode_bytes(folder, bytes.substr(0, size));
    if (cut.error == "no error") ++clean_cuts;
    REQUIRE((cut.error == "no error" || cut.error.find("cut short inside") != std::string::npos));
    REQUIRE(whole.lines.starts_with(cut.lines));
    REQUIRE(std::ranges::count(cut.lines, '\n') == clean_cuts);
  }
  CHECK(clean_cuts == std::ranges::count(whole.lines, '\n'));
}

TEST_CASE("shrinking leaves just the records that fail together, in few trials") {
  test::Random random(1);
  for (int round = 0; round < 300; ++round) {
    const uint64_t count = 1 + random() % (round % 2 == 0 ? 12 : 1'000'000);
    std::set<uint64_t> bad;
    for (uint64_t more = random() % 5; more > 0; --more) bad.insert(random() % count);
    size_t trials = 0;
    const auto holds_the_bad = [&](const Selection& selection) {
      ++trials;
      return std::ranges::all_of(bad, [&](uint64_t record) {
        return std::ranges::any_of(selection,
                                   [&](RecordRange it) { return it.first <= record && record < it.end; });
      });
    };
    const Shrunk shrunk = shrink(count, holds_the_bad, 1000);
    CHECK(trials <= 1 + 2 * 21 * bad.size());
    CHECK((shrunk.is_minimal && holds_the_bad(shrunk.selection) && size_of(shrunk.selection) == bad.size()));
  }
}

TEST_CASE("any selection of a reduce's values is sent under their own keys, each key once") {
  const std::string_view keys = "abbbcdd";
  const auto downlink_of = [&](unsigned chosen) {
    std::string bytes;
    append_message(bytes, {.code = Code::kRunReduce});
    char last_key = 0;
    for (size_t i = 0; i < keys.size(); ++i) {
      if ((chosen >> i & 1) == 0) continue;
      if (std::exchange(last_key, keys[i]) != keys[i])
        append_message(bytes, {.code = Code::kReduceKey, .bytes = {keys.substr(i, 1)}});
      append_message(bytes, {.code = Code::kReduceValue, .bytes = {std::to_string(i)}});
    }
    append_message(bytes, {.code = Code::kClose});
    return bytes;
  };
  const test::Folder folder;
  const Script script(open_recording({folder.write("down", downlink_of(~0U))}), {.is_indexed = true});
  for (unsigned chosen = 0; chosen < 1U << keys.size(); ++chosen) {
    Selection selection;
    for (uint64_t i = 0; i < keys.size(); ++i) {
      if ((chosen >> i & 1) == 0) continue;
      const bool joins = !selection.empty() && selection.back().end == i && (chosen + i) % 3 != 0;
      if (!joins) selection.push_back({i, i});
      ++selection.back().end;
    }
    StringSink sink;
    copy_bytes(*script.open(selection), sink);
    CHECK(sink.bytes == downlink_of(chosen));
  }
}

}  // namespace
}  // namespace pipes
