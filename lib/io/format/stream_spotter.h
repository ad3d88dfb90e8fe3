#pragma once

#include <string>
#include <string_view>

namespace pipes {

// Finds a record stream among bytes that were taken for text: behind a banner, or with its start damaged or
// lost. It knows a stream by the heads of its frames, which no text has by chance. Each holds bytes 0xff, and
// UTF-8 has none, so the cost for usual text is one memchr.
class StreamSpotter {
 public:
  // Takes the next bytes, or none at the end. Returns whether they complete a sign of a stream.
  bool spots_stream(std::string_view bytes);

  static constexpr size_t kLongestSignBytes = 48;

 private:
  std::string last_bytes_;
};

// Throws PermanentError, in the words of the tools that have --from.
[[noreturn]] void refuse_stream_among_text(std::string_view name);

}  // namespace pipes
