// Hadoop's typed bytes: a value is a type code and a body, and may hold other values.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "record/writable.h"

namespace pipes {

// How deep vectors, lists and maps may lie in each other.
inline constexpr size_t kMaxTypedBytesDepth = 256;

// Finds where a value ends, in time that is linear in its size however its bytes arrive.
class TypedBytesMeter {
 public:
  // The size of the value that `bytes` starts with. If it does not end there the answer is nothing, and the
  // next call must be given the same bytes with more after them. Throws PermanentError for an unknown code, a
  // negative length, a stray end of list, or a size or depth past the limit.
  std::optional<size_t> measure(std::string_view bytes);

 private:
  size_t size_ = 0;
  size_t depth_ = 0;
  std::array<int64_t, kMaxTypedBytesDepth> values_left_;  // In each open container; negative in a list.
};

// Appends what toString() gives for the object that Java reads from `value`, which must have been measured.
void append_typed_bytes_text(std::string& out, std::string_view value);

// Appends the typed value that Hadoop's TypedBytesWritableOutput makes of a Writable.
void append_typed_bytes(std::string& out, Type type, std::string_view content);

}  // namespace pipes
