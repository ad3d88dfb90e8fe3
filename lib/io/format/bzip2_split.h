#pragma once

#include <optional>

#include "format/codec.h"
#include "format/input_file.h"

namespace pipes {

// The plain bytes of a bzip2 file, from the first block whose mark starts in the file's range to the end.
//
// Blocks start at any bit, and libbz2 reads only whole streams. So each block is found by its 48-bit mark and
// copied into a stream of its own, whose checksum is the block's.
class Bzip2Split final : public ByteSource {
 public:
  // `file` must outlive it.
  Bzip2Split(InputFile& file, const Codec& codec);

  size_t read(char* into, size_t capacity) override;

  // The offset in the plain bytes at which the blocks of later ranges start; UINT64_MAX until one is read.
  uint64_t boundary() const { return boundary_; }

 private:
  // Positions are in bits from the start of the file.
  std::optional<uint64_t> find_mark(uint64_t from, uint64_t limit, bool keeps_input);
  uint64_t bits_at(uint64_t position, int count);
  void start_stream(uint64_t at);
  void unpack_block(uint64_t mark);

  uint64_t offset() const { return start_ + input_.position(); }

  const Codec& codec_;
  const uint64_t start_;
  const uint64_t end_;
  InputBuffer input_;
  Unpacker unpacker_;
  std::optional<uint64_t> mark_;  // The next one, of a block or of a stream's end.
  std::string stream_;
  Buffer plain_;
  StringSource unread_{""};
  uint64_t produced_ = 0;
  uint64_t boundary_ = UINT64_MAX;
};

}  // namespace pipes
