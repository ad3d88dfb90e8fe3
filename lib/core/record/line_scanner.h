#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "record/record.h"

namespace pipes {

// The one vector pass over text: where are the line ends and the separators?
// Writes the offset of each LF, CR and `extra` in `text`, in order, and returns how many there are.
// `text` must be padded, and `offsets` must have room for text.size() + 64 of them.
using FindBytes = size_t (*)(std::string_view text, char extra, uint32_t* offsets);

// The versions that this processor can run: the portable one first, the fastest last.
const std::vector<FindBytes>& find_bytes_versions();

// How a line becomes a key and a value.
struct LineSyntax {
  // The key ends at the `key_fields`th separator, which is dropped. If the line has fewer, or the separator
  // is empty, the whole line is the key and the value is empty.
  std::string separator;
  int64_t key_fields = 1;

  // Hadoop ends a line at LF, CR LF or a lone CR. Otherwise only LF does.
  bool cr_ends_line = true;
};

// Cuts the bytes of `input`, which must outlive it, into lines. The last line needs no end.
class LineScanner {
 public:
  LineScanner(InputBuffer& input, LineSyntax syntax, FindBytes find = find_bytes_versions().back());

  // The next lines, valid until the next call; none at the end. A key starts where its line starts, and
  // input.position() is left just past the last line's end. The caller may change the records.
  std::span<Record> next();

 private:
  struct Cursor;

  // Cuts the lines that end in the next stretch of `text`. Returns false if it must see more bytes first.
  bool scan(std::string_view text, bool is_all, Cursor& cursor);
  void cut_at_long_separator(Record& record) const;

  InputBuffer& input_;
  const LineSyntax syntax_;
  const FindBytes find_;
  std::vector<uint32_t> offsets_;
  std::vector<Record> records_;
};

}  // namespace pipes
