#include "text_pieces.h"

#include <unistd.h>

#include <array>
#include <optional>

#include "format/stream_spotter.h"

namespace pipes {
namespace {

// Each piece makes at least one run, and shorter ones would cost the merge more than they save.
constexpr uint64_t kLeastPieceBytes = uint64_t{2} << 20;

// The bytes of a file from `start` up to `end`, or with no `end` up to wherever it ends by then.
class FileStretch final : public ByteSource {
 public:
  FileStretch(const File& file, uint64_t start, std::optional<uint64_t> end)
      : file_(file), at_(start), end_(end) {}

  size_t read(char* into, size_t capacity) override {
    const size_t wanted = end_ ? std::min<uint64_t>(capacity, *end_ - at_) : capacity;
    const size_t size = file_.read_at(at_, into, wanted);
    if (end_ && size < wanted) throw PermanentError("{} became shorter while it was read", file_.name());
    at_ += size;
    return size;
  }

 private:
  const File& file_;
  uint64_t at_;
  const std::optional<uint64_t> end_;
};

// A line starts after every LF, whichever line ends the text has.
std::optional<uint64_t> find_line_start(const File& file, uint64_t from, uint64_t to) {
  std::array<char, 16 << 10> bytes;
  for (FileStretch stretch(file, from, to); const size_t size = stretch.read(bytes.data(), bytes.size());
       from += size) {
    const size_t at = std::string_view(bytes.data(), size).find('\n');
    if (at != std::string_view::npos) return from + at + 1;
  }
  return std::nullopt;
}

uint64_t seek(const File& file, uint64_t offset, int whence) {
  const off_t position = lseek(file.fd(), static_cast<off_t>(offset), whence);
  if (position < 0) throw errno_error("cannot read {}", file.name());
  return position;
}

}  // namespace

TextPieces::TextPieces(const Segments& segments, size_t most) : segments_(segments) {
  const File& file = segments.file();
  if (most < 2 || !segments.is_text() || !file.is_regular()) return;
  const uint64_t end = file.size();
  if (end < 2 * kLeastPieceBytes) return;
  const uint64_t start = seek(file, 0, SEEK_CUR) - segments.buffered_bytes();
  const uint64_t size = end - std::min(start, end);
  const uint64_t count = std::min<uint64_t>(most, size / kLeastPieceBytes);
  starts_ = {start};
  for (uint64_t i = 1; i < count; ++i) {
    const uint64_t from = start + size / count * i;
    if (const auto line_start = find_line_start(file, from, from + size / count - 1))
      starts_.push_back(*line_start);
  }
  if (starts_.size() == 1) starts_.clear();
}

void TextPieces::copy_piece(size_t number, const std::function<void(const Batch&)>& write) const {
  const File& file = segments_.file();
  const uint64_t start = starts_[number];
  const bool is_last = number + 1 == starts_.size();
  std::string before(number == 0 ? 0 : StreamSpotter::kLongestSignBytes, '\0');
  FileStretch(file, start - before.size(), start).read(before.data(), before.size());

  FileStretch stretch(file, start, is_last ? std::nullopt : std::optional(starts_[number + 1]));
  InputBuffer input(stretch, size_t{256} << 10, start);
  const std::unique_ptr<RecordSource> records = segments_.open_text(input, before);
  for (Batch batch; !(batch = records->read()).empty();) write(batch);
  if (is_last) seek(file, input.position(), SEEK_SET);
}

}  // namespace pipes
