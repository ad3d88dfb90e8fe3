#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <string>

#include "record/record.h"

namespace pipes {

// A program's input, which remembers how far it got, for the status line and for reports of failure.
class Feed final : public RecordSource {
 public:
  // Reports leave the keys out if the program never sees them.
  explicit Feed(RecordSource& source, bool shows_keys = true) : source_(source), shows_keys_(shows_keys) {}

  Schema schema() const override { return source_.schema(); }
  Batch read() override;

  // Call it before read().
  bool is_empty();

  // Any thread may ask.
  uint64_t count() const { return count_; }

  // The last few records, quoted, on one line.
  std::string last_records() const;

 private:
  RecordSource& source_;
  const bool shows_keys_;
  std::optional<Batch> first_;
  std::atomic<uint64_t> count_ = 0;
  std::array<std::pair<std::string, std::string>, 3> last_;  // A ring, so that its strings are reused.
  size_t kept_ = 0;
};

}  // namespace pipes
