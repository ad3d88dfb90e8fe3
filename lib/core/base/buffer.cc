#include "base/buffer.h"

#include <cstdlib>
#include <new>
#include <utility>

#include "base/error.h"

namespace pipes {
namespace {

// A record of the largest size still needs room for its framing.
constexpr size_t kMaxWindowBytes = kMaxRecordBytes + (size_t{1} << 20);

std::atomic<size_t> total_large_bytes = 0;

LimitError record_too_long(uint64_t position) {
  return LimitError("the record at byte {} is longer than the limit of {} MiB", position,
                    kMaxRecordBytes >> 20);
}

}  // namespace

void Buffer::Free::operator()(char* bytes) const {
  std::free(bytes);
  if (large_bytes > 0) total_large_bytes -= large_bytes;
}

void Buffer::reallocate(size_t capacity) {
  const size_t large_bytes = capacity > kLargeBytes ? capacity : 0;
  if (const size_t had = std::exchange(bytes_.get_deleter().large_bytes, large_bytes); had != large_bytes) {
    total_large_bytes += large_bytes - had;
    if (large_bytes > had && large_buffer_gate != nullptr) (*large_buffer_gate)(total_large_bytes);
  }
  char* const moved = static_cast<char*>(std::realloc(bytes_.get(), capacity + kPaddingBytes));
  if (moved == nullptr) throw std::bad_alloc();
  std::ignore = bytes_.release();
  bytes_.reset(moved);
  capacity_ = capacity;
}

bool InputBuffer::fill() {
  const std::string_view rest = view();
  if (rest.size() > kMaxWindowBytes) throw record_too_long(position());
  if (taken_ > 0) {
    std::memmove(buffer_.data(), rest.data(), rest.size());
    buffer_.end_at(buffer_.data() + rest.size());
    dropped_ += taken_;
    taken_ = 0;
  }
  char* const room = buffer_.room(1);
  const size_t size = source_.read(room, std::min(buffer_.spare(), Buffer::kLargeBytes * 2));
  buffer_.end_at(room + size);
  return size > 0;
}

bool InputBuffer::fill_to(size_t size) {
  if (size > kMaxWindowBytes) throw record_too_long(position());
  while (view().size() < size) {
    if (!fill()) return false;
  }
  return true;
}

void OutputBuffer::write_from(FilePlace place, std::string_view bytes) {
  constexpr size_t kLargeWriteBytes = size_t{48} << 10;
  if (bytes.size() >= kLargeWriteBytes || (place.fd >= 0 && bytes.size() >= kLargeWriteBytes / 4)) {
    flush();
    sink_.write_from(place, bytes);
  } else {
    end_at(std::copy(bytes.begin(), bytes.end(), room(bytes.size())));
  }
}

void OutputBuffer::flush() {
  if (buffer_.size() > 0) sink_.write(buffer_.view());
  buffer_.clear();
}

void copy_bytes(ByteSource& source, ByteSink& sink) {
  InputBuffer input(source);
  while (input.fill()) sink.write(input.take(input.view().size()));
}

}  // namespace pipes
