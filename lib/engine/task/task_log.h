#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace pipes {

// What a task's programs print for people. Of a flood, only the start and the end are kept.
class TaskLog {
 public:
  static constexpr size_t kKeptBytesAtEachEnd = size_t{512} << 10;

  void append(std::string_view bytes);

  // With a line in place of what was left out.
  std::string text() const;

  // The last few KiB of what was appended after size() was `from`.
  std::string tail(uint64_t from) const;

  uint64_t size() const { return size_; }

 private:
  std::string start_;
  std::string end_;
  uint64_t size_ = 0;
};

// The last `count` lines that are not blank, without their ends.
std::vector<std::string_view> last_lines(std::string_view text, size_t count);

}  // namespace pipes
