#pragma once

#include <atomic>
#include <optional>
#include <string>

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

  // The last few records, quoted, on one line.
  std::string last_records() const;

 private:
  RecordSource& source_;
  std::optional<Batch> first_;
  std::atomic<uint64_t> count_ = 0;
  std::vector<std::pair<std::string, std::string>> last_;
};

// "key\tvalue" as a message shows it, cut short if it is long.
std::string quote_record(Schema schema, const Record& record);

}  // namespace pipes
