#include "task/task_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace pipes {
namespace {

std::string_view last_bytes(std::string_view bytes, uint64_t count) {
  return bytes.substr(bytes.size() - std::min<uint64_t>(count, bytes.size()));
}

}  // namespace

void TaskLog::append(std::string_view bytes) {
  size_ += bytes.size();
  const size_t for_start = std::min(bytes.size(), kKeptBytesAtEachEnd - start_.size());
  start_ += bytes.substr(0, for_start);
  end_ += bytes.substr(for_start);
  if (end_.size() > 2 * kKeptBytesAtEachEnd) end_.erase(0, end_.size() - kKeptBytesAtEachEnd);
}

std::string TaskLog::text() const {
  const std::string_view end = last_bytes(end_, kKeptBytesAtEachEnd);
  const uint64_t left_out = size_ - start_.size() - end.size();
  return start_ + (left_out == 0 ? "" : fmt::format("\n[{} bytes of stderr are left out]\n", left_out)) +
         std::string(end);
}

std::string TaskLog::tail(uint64_t from) const {
  return std::string(last_bytes(text(), std::min<uint64_t>(size_ - from, 16 << 10)));
}

std::vector<std::string_view> last_lines(std::string_view text, size_t count) {
  std::vector<std::string_view> lines = split(text, "\n");
  std::erase_if(lines, [](std::string_view line) { return trim(line).empty(); });
  lines.erase(lines.begin(), lines.end() - static_cast<ptrdiff_t>(std::min(count, lines.size())));
  return lines;
}

}  // namespace pipes
