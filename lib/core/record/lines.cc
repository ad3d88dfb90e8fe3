#include "record/lines.h"

#include <utility>

namespace pipes {
namespace {

const char* end_of(std::string_view bytes) { return bytes.data() + bytes.size(); }

// Writes the usual lines that `records` start with, and returns how many. It keeps its place in a register.
size_t write_short_lines(std::span<const Record> records, char separator, OutputBuffer& output) {
  constexpr size_t kShortBytes = 256;
  constexpr size_t kRoomBytes = 4096;
  const Record* next = records.data();
  for (const Record* end = next + records.size(); next < end;) {
    char* out = output.room(kRoomBytes + kShortBytes + 2);
    for (const char* const limit = out + kRoomBytes; next < end && out < limit; ++next) {
      const Record record = *next;
      if (record.key.size() + record.value.size() > kShortBytes) [[unlikely]] {
        end = next;
        break;
      }
      out = copy_padded(out, record.key);
      *out = separator;
      out = copy_padded(out + 1, record.value);
      *out++ = '\n';
    }
    output.end_at(out);
  }
  return static_cast<size_t>(next - records.data());
}

}  // namespace

LineWriter::LineWriter(ByteSink& sink, Schema schema, LineLayout layout)
    : output_(sink), schema_(schema), layout_(std::move(layout)) {}

Batch LineWriter::to_text(const Batch& batch) {
  std::string key;
  std::string value;
  for (const Record& record : batch.records) {
    key.clear();
    value.clear();
    if (layout_.with_key) append_text(key, schema_.key, record.key);
    if (layout_.with_value) append_text(value, schema_.value, record.value);
    texts_.add(key, value);
  }
  return texts_.take();
}

std::string_view LineWriter::as_written(std::span<const Record> records) const {
  const bool both = layout_.with_key && layout_.with_value;
  if (both && layout_.separator.size() != 1) return {};
  const auto first = layout_.with_key ? &Record::key : &Record::value;
  const auto last = layout_.with_value ? &Record::value : &Record::key;

  const char* const start = (records.front().*first).data();
  const char* at = start;
  for (const Record& record : records) {
    if ((record.*first).data() != at || *end_of(record.*last) != '\n') return {};
    if (both &&
        (record.value.data() != end_of(record.key) + 1 || *end_of(record.key) != layout_.separator[0])) {
      return {};
    }
    at = end_of(record.*last) + 1;
  }
  return {start, at};
}

void LineWriter::write(const Batch& batch) {
  if (batch.empty() || (!layout_.with_key && !layout_.with_value)) return;
  const bool is_text = (!layout_.with_key || schema_.key == Type::kText) &&
                       (!layout_.with_value || schema_.value == Type::kText);
  const std::span<const Record> records = is_text ? batch.records : to_text(batch).records;
  if (const std::string_view lines = as_written(records); !lines.empty()) {
    return output_.write_from(is_text && !layout_.with_key ? batch.place : FilePlace(), lines);
  }

  const bool with_key = layout_.with_key;
  const bool with_value = layout_.with_value;
  const std::string_view separator = with_key && with_value ? layout_.separator : std::string_view();
  const size_t done = separator.size() == 1 ? write_short_lines(records, separator[0], output_) : 0;
  for (const Record& record : records.subspan(done)) {
    const size_t size = record.key.size() + separator.size() + record.value.size() + 1;
    if (size > Buffer::kLargeBytes / 2) [[unlikely]] {  // A copy would cost as much memory again.
      for (const std::string_view piece :
           {with_key ? record.key : "", separator, with_value ? record.value : "", {"\n"}})
        output_.write(piece);
      continue;
    }
    char* out = output_.room(size);
    if (with_key) out = copy_padded(out, record.key);
    if (separator.size() == 1) [[likely]] {
      *out++ = separator[0];
    } else {
      out = std::copy(separator.begin(), separator.end(), out);
    }
    if (with_value) out = copy_padded(out, record.value);
    *out++ = '\n';
    output_.end_at(out);
  }
}

}  // namespace pipes
