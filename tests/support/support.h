// What the unit tests share.
#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "record/batch_builder.h"

namespace pipes::test {

using Pair = std::pair<std::string, std::string>;
using Pairs = std::vector<Pair>;
using Random = std::mt19937_64;

// Up to `max_size` bytes drawn from `alphabet`.
std::string random_text(Random& random, size_t max_size, std::string_view alphabet);

Pairs read_all(RecordSource& source);

// Writes in batches of `batch_size`, and finishes the sink.
void write_all(const Pairs& pairs, RecordSink& sink, size_t batch_size = 7);

class PairSource final : public RecordSource {
 public:
  explicit PairSource(Pairs pairs, Schema schema = {}, size_t batch_size = 7)
      : pairs_(std::move(pairs)), schema_(schema), batch_size_(batch_size) {}

  Schema schema() const override { return schema_; }
  Batch read() override;

 private:
  Pairs pairs_;
  Schema schema_;
  size_t batch_size_;
  size_t next_ = 0;
  BatchBuilder builder_;
};

class PairSink final : public RecordSink {
 public:
  void write(const Batch& batch) override;
  void finish() override {}

  Pairs pairs;
};

// Gives its bytes a few at a time, as a pipe may.
class TrickleSource final : public ByteSource {
 public:
  TrickleSource(std::string bytes, size_t step) : bytes_(std::move(bytes)), step_(step) {}

  size_t read(char* into, size_t capacity) override;

 private:
  std::string bytes_;
  size_t step_;
  size_t at_ = 0;
};

// A new folder, removed with all that it holds.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  ~Folder();

  const std::string& path() const { return path_; }

  // Writes a file, making its parents, and returns its path.
  std::string write(const std::string& name, std::string_view bytes) const;

 private:
  std::string path_;
};

// The message of what `action` throws, or "no error".
std::string error_of(const std::function<void()>& action);

}  // namespace pipes::test

// Checks that the statement throws, with `words` in the message.
#define CHECK_FAILS_WITH(words, ...)                                            \
  do {                                                                          \
    const std::string message_ = ::pipes::test::error_of([&] { __VA_ARGS__; }); \
    CHECK_MESSAGE(message_.find(words) != std::string::npos, message_);         \
  } while (false)
