// Byte buffers for the paths that every record takes. They are never zeroed, and are padded so that short
// strings can be moved with one fixed-size copy and no branch on their length.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <string_view>

#include "base/bytes.h"

namespace pipes {

// This many bytes after any view into these buffers may be read, and after any room() written.
inline constexpr size_t kPaddingBytes = 64;

// The limit on one key and value together, and so on a line or a message.
inline constexpr size_t kMaxRecordBytes = size_t{512} << 20;

// Copies `bytes` and returns the position after them. Both sides must be padded.
inline char* copy_padded(char* out, std::string_view bytes) {
  if (bytes.size() <= 32) [[likely]] {
    std::memcpy(out, bytes.data(), 32);
  } else if (bytes.size() <= 64) {
    std::memcpy(out, bytes.data(), 64);
  } else if (bytes.size() <= 96) {
    std::memcpy(out, bytes.data(), 96);
  } else {
    std::memcpy(out, bytes.data(), bytes.size());
  }
  return out + bytes.size();
}

// Called, if a thread has set it, before a Buffer there grows as only large records make one grow. It is
// given what all such buffers of the process would then hold, and may wait for that to fall, or throw.
using LargeBufferGate = std::function<void(const std::atomic<size_t>& total_bytes)>;
inline thread_local const LargeBufferGate* large_buffer_gate = nullptr;

// Growable bytes. Growing moves them.
class Buffer {
 public:
  // The deleter keeps count of large buffers, and runs only once there are bytes.
  explicit Buffer(size_t capacity = 0) {
    if (capacity > kLargeBytes) reallocate(0);
    reallocate(capacity);
  }

  char* data() { return bytes_.get(); }
  std::string_view view() const { return {bytes_.get(), size_}; }
  size_t size() const { return size_; }
  size_t spare() const { return capacity_ - size_; }

  // Space for `size` more bytes. Write there, then call end_at().
  char* room(size_t size) {
    if (size > spare()) [[unlikely]]
      reallocate(std::max(size_ + size, 2 * capacity_));
    return bytes_.get() + size_;
  }
  void end_at(const char* end) { size_ = static_cast<size_t>(end - bytes_.get()); }

  void append(std::string_view bytes) { end_at(std::copy(bytes.begin(), bytes.end(), room(bytes.size()))); }
  void clear() { size_ = 0; }

  // Gives back what a large record has left unused.
  void shrink_to(size_t capacity) {
    if (capacity_ > kLargeBytes) reallocate(std::max(capacity, size_));
  }

  static constexpr size_t kLargeBytes = size_t{512} << 10;

 private:
  void reallocate(size_t capacity);

  struct Free {
    void operator()(char* bytes) const;
    size_t large_bytes;
  };

  std::unique_ptr<char, Free> bytes_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

// A window on a source, which must outlive it. It grows only as bytes really arrive, so a length field
// in bad data allocates nothing. fill() and require() invalidate earlier views.
class InputBuffer {
 public:
  // `position` is the offset of the source's first byte, if it is a part of something longer.
  explicit InputBuffer(ByteSource& source, size_t capacity = size_t{256} << 10, uint64_t position = 0)
      : source_(source), buffer_(capacity), dropped_(position) {}

  // What has been read and not yet taken.
  std::string_view view() const { return {buffer_.view().data() + taken_, buffer_.size() - taken_}; }

  // Takes `size` bytes, which must be in view().
  std::string_view take(size_t size) {
    taken_ += size;
    return {buffer_.view().data() + taken_ - size, size};
  }

  // Adds bytes to view(). Returns false at the end of the source. Throws PermanentError if view() is
  // already longer than any record may be.
  bool fill();

  // Fills until view() holds `size` bytes. Returns false if the source ends first.
  bool require(size_t size) { return view().size() >= size || fill_to(size); }

  // Offsets in the source: of the start of view(), and of any byte in a valid view.
  uint64_t position() const { return dropped_ + taken_; }
  uint64_t position_of(const char* byte) const {
    return dropped_ + static_cast<uint64_t>(byte - buffer_.view().data());
  }

 private:
  bool fill_to(size_t size);

  ByteSource& source_;
  Buffer buffer_;
  size_t taken_ = 0;
  uint64_t dropped_;
};

// Gathers small writes for a sink, which must outlive it. Destruction does not flush.
class OutputBuffer final : public ByteSink {
 public:
  explicit OutputBuffer(ByteSink& sink, size_t capacity = size_t{256} << 10)
      : sink_(sink), buffer_(capacity) {}

  // As Buffer's, but flushes instead of growing where it can.
  char* room(size_t size) {
    if (size > buffer_.spare()) [[unlikely]]
      flush();
    return buffer_.room(size);
  }
  void end_at(const char* end) { buffer_.end_at(end); }

  // Large writes go straight to the sink.
  void write(std::string_view bytes) override { write_from({}, bytes); }
  void write_from(FilePlace place, std::string_view bytes) override;
  void flush();
  void finish() override { flush(); }

 private:
  ByteSink& sink_;
  Buffer buffer_;
};

}  // namespace pipes
