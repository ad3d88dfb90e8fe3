#include "format/bzip2_split.h"

#include "wire/vint.h"

namespace pipes {
namespace {

constexpr int kMarkBits = 48;
constexpr int kChecksumBits = 32;
constexpr uint64_t kBlockMark = 0x314159265359;
constexpr uint64_t kEndMark = 0x177245385090;
constexpr uint64_t kMaxBlockBits = uint64_t{4} << 23;  // 900,000 symbols of 20 bits, and their tables.
constexpr std::string_view kCutShort = "Unexpected end of input stream";

// Appends bits to a string, highest first.
class BitWriter {
 public:
  explicit BitWriter(std::string& out) : out_(out) {}

  void put(uint64_t bits, int count) {
    held_ = held_ << count | bits;
    for (held_bits_ += count; held_bits_ >= 8; held_bits_ -= 8)
      out_ += static_cast<char>(held_ >> (held_bits_ - 8));
  }

 private:
  std::string& out_;
  uint64_t held_ = 0;
  int held_bits_ = 0;
};

}  // namespace

Bzip2Split::Bzip2Split(InputFile& file, const Codec& codec)
    : codec_(codec), start_(file.range().start), end_(file.range_end()), input_(file), unpacker_(codec) {
  file.seek(start_);
  if (start_ == 0) {
    start_stream(0);
  } else {
    mark_ = find_mark(8 * start_, 8 * end_, false);
  }
}

// The first mark that starts in [from, limit).
std::optional<uint64_t> Bzip2Split::find_mark(uint64_t from, uint64_t limit, bool keeps_input) {
  uint64_t window = 0;
  for (uint64_t next = from / 8; 8 * next < limit + kMarkBits; ++next) {
    if (next == offset() + input_.view().size()) {
      if (!keeps_input) input_.take(input_.view().size() - std::min(input_.view().size(), sizeof window));
      if (!input_.fill()) break;
    }
    window = window << 8 | static_cast<unsigned char>(input_.view()[next - offset()]);
    for (int shift = 7; shift >= 0; --shift) {
      const uint64_t bits = window >> shift & ((uint64_t{1} << kMarkBits) - 1);
      if (bits != kBlockMark && bits != kEndMark) [[likely]]
        continue;
      const uint64_t after = 8 * (next + 1) - shift;
      if (after >= from + kMarkBits && after < limit + kMarkBits) return after - kMarkBits;
    }
  }
  return std::nullopt;
}

uint64_t Bzip2Split::bits_at(uint64_t position, int count) {
  if (!input_.require((position + count + 7) / 8 - offset())) {
    fail_on_compressed_file(codec_, offset() + input_.view().size(), kCutShort);
  }
  return get_big_endian<uint64_t>(&input_.view()[position / 8 - offset()]) << position % 8 >> (64 - count);
}

// Finds the first mark of the stream at that byte, unless the file ends there.
void Bzip2Split::start_stream(uint64_t at) {
  mark_.reset();
  input_.take(at - offset());
  if (!input_.require(1)) return;
  const bool has_magic = bits_at(8 * at, 24) == ('B' << 16 | 'Z' << 8 | 'h');
  const uint64_t mark = has_magic ? bits_at(8 * (at + 4), kMarkBits) : 0;
  if (mark != kBlockMark && mark != kEndMark) {
    fail_on_compressed_file(codec_, at, at == 0 ? "not a bzip2 file" : "other bytes follow the bzip2 data");
  }
  mark_ = 8 * (at + 4);
}

void Bzip2Split::unpack_block(uint64_t mark) {
  input_.take(mark / 8 - offset());
  const uint64_t checksum = bits_at(mark + kMarkBits, kChecksumBits);
  mark_ = find_mark(mark + kMarkBits + kChecksumBits, mark + kMaxBlockBits, true);
  if (!mark_) fail_on_compressed_file(codec_, offset() + input_.view().size(), kCutShort);

  stream_ = "BZh9";
  BitWriter writer(stream_);
  for (uint64_t at = mark; at < *mark_; at += kMarkBits) {
    const int count = static_cast<int>(std::min<uint64_t>(kMarkBits, *mark_ - at));
    writer.put(bits_at(at, count), count);
  }
  writer.put(kEndMark, kMarkBits);
  writer.put(checksum, kChecksumBits);
  writer.put(0, 7);

  plain_.clear();
  try {
    unpacker_.unpack(stream_, plain_);
  } catch (const PermanentError&) {
    fail_on_compressed_file(codec_, mark / 8, "a block is damaged");
  }
  if (mark / 8 >= end_) boundary_ = std::min(boundary_, produced_);
  produced_ += plain_.size();
  unread_ = StringSource(plain_.view());
}

size_t Bzip2Split::read(char* into, size_t capacity) {
  while (true) {
    if (const size_t size = unread_.read(into, capacity); size > 0 || !mark_) return size;
    const uint64_t mark = *mark_;
    if (bits_at(mark, kMarkBits) == kBlockMark) {
      unpack_block(mark);
    } else {
      bits_at(mark + kMarkBits, kChecksumBits);
      start_stream((mark + kMarkBits + kChecksumBits + 7) / 8);
    }
  }
}

}  // namespace pipes
