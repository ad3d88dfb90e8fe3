// How records move: in batches of views into large buffers, from a source to a sink.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/buffer.h"
#include "record/writable.h"

namespace pipes {

// Both views are padded: kPaddingBytes after each may be read, even if it is empty. Views into a Buffer or
// an InputBuffer are; views into a std::string are not, so copy those with a BatchBuilder.
struct Record {
  std::string_view key;
  std::string_view value;
};

// A size that keeps a batch in the processor's cache. It is no limit.
inline constexpr size_t kBatchRecords = 1024;

struct Batch {
  std::span<const Record> records;

  // The partition of each record. Empty if they have none yet.
  std::span<const uint32_t> partitions = {};

  // Where the first record's value lies, if the values are lines of a local file, as they stand there.
  FilePlace place = {};

  bool empty() const { return records.empty(); }
  Batch first(size_t count) const {
    return {records.first(count), partitions.first(partitions.empty() ? 0 : count)};
  }
  Batch after(size_t count) const {
    return {records.subspan(count), partitions.subspan(partitions.empty() ? 0 : count)};
  }
};

class RecordSource {
 public:
  virtual ~RecordSource() = default;

  virtual Schema schema() const = 0;

  // The next records, valid until the next call. An empty batch is the end, and is given again if asked.
  // Data that is damaged or cut short is an Error, never an end.
  virtual Batch read() = 0;
};

// A sink is told its schema when it is made.
class RecordSink {
 public:
  virtual ~RecordSink() = default;

  // The views need only last for the call.
  virtual void write(const Batch& batch) = 0;

  // No records will come for a while, so memory that the sink has borrowed may be given back.
  virtual void release_memory() {}

  // Ends the records and writes what was held back. It does not finish a ByteSink that it was given.
  // A sink destroyed without it has failed, and writes no more.
  virtual void finish() = 0;
};

// Writes all that is left in `source`, and returns how many records that was. Does not finish `sink`.
inline uint64_t copy_records(RecordSource& source, RecordSink& sink) {
  uint64_t count = 0;
  for (Batch batch; !(batch = source.read()).empty(); count += batch.records.size()) sink.write(batch);
  return count;
}

}  // namespace pipes
