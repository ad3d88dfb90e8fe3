// Where bytes come from and go to: a file, a pipe, a codec or a string.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace pipes {

// A place in an open local file.
struct FilePlace {
  int fd = -1;  // Negative for no place.
  uint64_t offset = 0;
};

class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Reads between 1 and `capacity` bytes, waiting if need be. Returns 0 at the end, and again after it.
  // A failure is an Error, never a 0.
  virtual size_t read(char* into, size_t capacity) = 0;
};

class ByteSink {
 public:
  virtual ~ByteSink() = default;

  // Takes all of `bytes`, or throws.
  virtual void write(std::string_view bytes) = 0;

  // The same, for bytes that also lie at a place in a file, from where the kernel may pass them on uncopied.
  virtual void write_from(FilePlace, std::string_view bytes) { write(bytes); }

  // Writes what was held back. It ends this sink alone, not one that it writes to.
  virtual void finish() {}
};

// Reads bytes that the caller keeps alive.
class StringSource final : public ByteSource {
 public:
  explicit StringSource(std::string_view bytes) : rest_(bytes) {}

  size_t read(char* into, size_t capacity) override {
    const size_t size = rest_.copy(into, capacity);
    rest_.remove_prefix(size);
    return size;
  }

 private:
  std::string_view rest_;
};

class StringSink final : public ByteSink {
 public:
  void write(std::string_view more) override { bytes += more; }

  std::string bytes;
};

// Owns a sink, and counts the bytes that go to it.
class MeasuredSink final : public ByteSink {
 public:
  explicit MeasuredSink(std::unique_ptr<ByteSink> sink) : sink_(std::move(sink)) {}

  void write(std::string_view bytes) override {
    size_ += bytes.size();
    sink_->write(bytes);
  }
  void finish() override { sink_->finish(); }

  uint64_t size() const { return size_; }

 private:
  const std::unique_ptr<ByteSink> sink_;
  uint64_t size_ = 0;
};

// Copies everything that is left in `source`. Does not finish `sink`.
void copy_bytes(ByteSource& source, ByteSink& sink);

}  // namespace pipes
