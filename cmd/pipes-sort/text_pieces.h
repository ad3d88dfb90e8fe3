// A large file of text is cut at line ends into pieces, so that several threads can read it.
#pragma once

#include <cstdint>
#include <vector>

#include "segment/segments.h"

namespace pipes {

class TextPieces {
 public:
  // Cuts the current segment, of which no record has been read, into at most `most` pieces.
  TextPieces(const Segments& segments, size_t most);

  // 0 unless the segment is text in a regular file, and worth cutting.
  size_t count() const { return starts_.size(); }

  // Any thread may call it. Reading the last piece leaves the file's position at its end, as a plain read
  // does.
  void copy_piece(size_t number, const std::function<void(const Batch&)>& write) const;

 private:
  const Segments& segments_;
  std::vector<uint64_t> starts_;
};

}  // namespace pipes
