#include "record/line_scanner.h"

#include <algorithm>
#include <utility>

namespace pipes {
namespace {

constexpr size_t kStretchBytes = 4096;

Record cut(const char* start, const char* separator, const char* end) {
  if (separator == nullptr) return {{start, end}, {end, end}};
  return {{start, separator}, {separator + 1, end}};
}

}  // namespace

// Offsets into the input's view, which stay true when it is refilled.
struct LineScanner::Cursor {
  size_t scanned = 0;
  size_t line_start = 0;
  size_t key_end = 0;
  int64_t separators = 0;  // In the line so far.
  size_t count = 0;
};

LineScanner::LineScanner(InputBuffer& input, LineSyntax syntax, FindBytes find)
    : input_(input), syntax_(std::move(syntax)), find_(find), offsets_(kStretchBytes + 64) {}

bool LineScanner::scan(std::string_view text, bool is_all, Cursor& cursor) {
  // What a CR means depends on the byte after it.
  const size_t known = text.size() - (!is_all && text.ends_with('\r') ? 1 : 0);
  if (cursor.scanned >= known) return false;

  const std::string_view stretch =
      text.substr(cursor.scanned, std::min(kStretchBytes, known - cursor.scanned));
  const char extra = syntax_.separator.size() == 1 ? syntax_.separator[0] : '\n';
  const size_t found = find_(stretch, extra, offsets_.data());
  if (records_.size() <= cursor.count + found) records_.resize(cursor.count + found + 1);

  const int64_t key_fields = std::max<int64_t>(syntax_.key_fields, 1);
  const char* start = text.data() + cursor.line_start;
  int64_t separators = cursor.separators;
  const char* key_end = separators >= key_fields ? text.data() + cursor.key_end : nullptr;
  Record* out = records_.data() + cursor.count;
  for (const uint32_t offset : std::span(offsets_.data(), found)) {
    const char* const at = stretch.data() + offset;
    if (*at == '\n') {
      if (at >= start) *out++ = cut(start, key_end, at);  // Else it is the LF of a CR LF.
      start = at + 1;
    } else if (*at == '\r' && syntax_.cr_ends_line) [[unlikely]] {
      *out++ = cut(start, key_end, at);
      start = at + (at + 1 < text.data() + text.size() && at[1] == '\n' ? 2 : 1);
    } else {
      if (*at == extra && ++separators == key_fields) key_end = at;
      continue;
    }
    separators = 0;
    key_end = nullptr;
  }

  cursor.scanned += stretch.size();
  cursor.line_start = static_cast<size_t>(start - text.data());
  cursor.key_end = key_end == nullptr ? 0 : static_cast<size_t>(key_end - text.data());
  cursor.separators = separators;
  cursor.count = static_cast<size_t>(out - records_.data());
  return true;
}

std::span<Record> LineScanner::next() {
  Cursor cursor;
  bool is_all = false;
  while (cursor.count < kBatchRecords) {
    if (scan(input_.view(), is_all, cursor)) continue;
    if (is_all || cursor.count > 0) break;
    is_all = !input_.fill();
  }

  const std::string_view text = input_.view();
  if (is_all && cursor.count == 0 && !text.empty()) {
    const char* const key_end = cursor.separators >= std::max<int64_t>(syntax_.key_fields, 1)
                                    ? text.data() + cursor.key_end
                                    : nullptr;
    records_[cursor.count++] = cut(text.data(), key_end, text.data() + text.size());
    cursor.line_start = text.size();
  }
  input_.take(cursor.line_start);

  const std::span<Record> records(records_.data(), cursor.count);
  if (syntax_.separator.size() > 1) {
    for (Record& record : records) cut_at_long_separator(record);
  }
  return records;
}

void LineScanner::cut_at_long_separator(Record& record) const {
  const std::string_view line = record.key;
  size_t at = line.find(syntax_.separator);
  for (int64_t seen = 1; seen < syntax_.key_fields && at != std::string_view::npos; ++seen) {
    at = line.find(syntax_.separator, at + syntax_.separator.size());
  }
  if (at != std::string_view::npos) record = {line.substr(0, at), line.substr(at + syntax_.separator.size())};
}

}  // namespace pipes
