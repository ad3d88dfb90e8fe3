#include "wire/file_split.h"

#include "wire/vint.h"

namespace pipes {

std::string serialize_file_split(const FileSplit& split) {
  std::string bytes;
  append_with_length(bytes, split.uri);
  append_big_endian(bytes, split.start);
  append_big_endian(bytes, split.length);
  return bytes;
}

std::optional<FileSplit> parse_file_split(std::string_view bytes) {
  const char* at = bytes.data();
  const char* const end = at + bytes.size();
  int64_t size = 0;
  if (!get_vint(at, end, size) || size < 0 || size != end - at - 16) return std::nullopt;
  return FileSplit{{at, end - 16}, get_big_endian<int64_t>(end - 16), get_big_endian<int64_t>(end - 8)};
}

}  // namespace pipes
