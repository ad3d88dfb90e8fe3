// In both directions: the fast parser agrees with the general one, no message is whole before its last byte,
// and one that is written and parsed again is written the same.
#include <cstdlib>

#include "wire/message.h"

namespace {

using namespace pipes;

void require(bool holds) {
  if (!holds) std::abort();
}

std::string bytes_of(const Message& message) {
  std::string bytes;
  if (message.code == Code::kSetJobConf) {
    append_job_conf(bytes, conf_pairs(message));
  } else {
    append_message(bytes, message);
  }
  return bytes;
}

void parse_all(Direction direction, std::string_view input) {
  while (true) {
    Message fast;
    Message general;
    const Parsed parsed = parse_message(direction, input, fast);
    const Parsed expected = parse_any_message(direction, input, general);
    require(parsed.status == expected.status && parsed.size == expected.size);
    if (parsed.status == Parsed::kNeedsMore) return require(parsed.size > input.size());
    if (parsed.status == Parsed::kMalformed) return require(!describe_malformed(direction, input).empty());

    const std::string written = bytes_of(fast);
    require(type_of(fast.code).direction() == direction && written == bytes_of(general));
    require(parse_message(direction, written, fast).size == written.size() && bytes_of(fast) == written);
    const Parsed short_of_one = parse_message(direction, input.substr(0, parsed.size - 1), fast);
    require(short_of_one.status == Parsed::kNeedsMore && short_of_one.size == parsed.size);
    input.remove_prefix(parsed.size);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const Direction direction : {Direction::kDown, Direction::kUp})
    parse_all(direction, {reinterpret_cast<const char*>(data), size});
  return 0;
}
