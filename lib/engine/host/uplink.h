#pragma once

#include <deque>
#include <vector>

#include "host/child.h"
#include "record/record.h"
#include "wire/message.h"

namespace pipes {

// What a Pipes program sends: its records as a source, which ends at DONE, while counters and status go to
// the attempt. Anything against the protocol, and an end without DONE, fails the child.
class Uplink final : public RecordSource {
 public:
  // With fewer than two `partitions`, the program's choice of one is ignored.
  Uplink(Attempt& attempt, Child& child, ByteSource& socket, Schema schema, uint32_t partitions);

  Schema schema() const override { return schema_; }
  Batch read() override;

 private:
  // Takes the record messages that the input starts with, as long as they are of one kind.
  Batch read_records();
  void take_other(const Message& message);
  void register_counter(const Message& message);
  [[noreturn]] void fail(const std::string& what, bool is_permanent = false);

  Attempt& attempt_;
  Child& child_;
  InputBuffer input_;
  const Schema schema_;
  const uint32_t partition_count_;
  std::vector<Record> records_;
  std::vector<uint32_t> partitions_;
  bool is_done_ = false;

  // Many ids may name one counter, since Apache's client registers one anew on each getCounter().
  std::deque<int64_t*> sum_by_id_;
  int64_t registrations_ = 0;
};

}  // namespace pipes
