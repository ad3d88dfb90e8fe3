#include "format/stream_spotter.h"

#include <algorithm>

#include "record/stream.h"

namespace pipes {
namespace {

// A frame of no partition has this after its kind, and then its size, its checksum and its payload.
constexpr std::string_view kNoPartition = "\xff\xff\xff\xff";
constexpr size_t kSizeAndChecksumBytes = 12;

std::string bytes_of(void (*write)(ByteSink&)) {
  StringSink sink;
  write(sink);
  return sink.bytes;
}

// The start with any frame after it, a segment's header, a failure or the end marker.
bool has_sign_of_stream(std::string_view bytes) {
  for (size_t at = 0; (at = bytes.find('\xff', at)) != std::string_view::npos;) {
    const size_t first = at;
    at = std::min(bytes.find_first_not_of('\xff', at), bytes.size());
    if (at - first != kNoPartition.size() || first == 0) continue;

    static const std::string start = bytes_of(write_stream_start);
    static const std::string end = bytes_of(write_stream_end);
    const std::string_view payload = bytes.substr(std::min(at + kSizeAndChecksumBytes, bytes.size()));
    const char kind = bytes[first - 1];
    if (bytes.substr(0, first - 1).ends_with(start) || bytes.substr(first - 1).starts_with(end) ||
        (kind == 'H' && payload.starts_with("{\"key\":\"")) ||
        (kind == 'F' && payload.starts_with("an earlier stage")))
      return true;
  }
  return false;
}

}  // namespace

bool StreamSpotter::spots_stream(std::string_view bytes) {
  if (bytes.empty()) return last_bytes_.ends_with(bytes_of(write_stream_start));  // Its writer died at once.
  last_bytes_ += bytes.substr(0, kLongestSignBytes);
  const bool is_spotted = has_sign_of_stream(last_bytes_) || has_sign_of_stream(bytes);
  if (bytes.size() > kLongestSignBytes) last_bytes_ = bytes.substr(bytes.size() - kLongestSignBytes);
  last_bytes_.erase(0, last_bytes_.size() - std::min(last_bytes_.size(), kLongestSignBytes));
  return is_spotted;
}

void refuse_stream_among_text(std::string_view name) {
  throw PermanentError(
      "{} starts as text but holds a record stream: something else wrote to the same place, such as a login "
      "banner, or the stream's start is damaged. To read it as text all the same, give --from text",
      name);
}

}  // namespace pipes
