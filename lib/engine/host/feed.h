#pragma once

#include <atomic>
#include <optional>

#include "record/record.h"

namespace pipes {

// A program's input, which remembers how far it got, for the status line and for reports of failure.
class Feed final : public RecordSource {
 public:
  explicit Feed(RecordSource& source) : source_(source) {}

  Schema schema() const override { return source_.schema(); }
  Batch read() override;

  // Call it before read().
  bool is_empty();

  // Any thread may ask.
  uint64_t count() const { return count_; }

 private:
  RecordSource& source_;
  std::optional<Batch> first_;
  std::atomic<uint64_t> count_ = 0;
};

}  // namespace pipes
