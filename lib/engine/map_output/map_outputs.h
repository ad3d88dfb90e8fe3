// Where the output of maps waits for the reduces: in memory, in a job folder or in a stream. A stage tool has
// only one side of it. Any thread may call either side.
#pragma once

#include <memory>
#include <set>

#include "format/split.h"
#include "record/record.h"
#include "task/attempt.h"

namespace pipes {

// What one attempt at a map writes. Destroying it without commit() gives its space back.
class MapOutput : public RecordSink {
 public:
  // After finish(): this is the attempt that counts.
  virtual void commit() {}
};

// The maps' side.
class MapOutputSink {
 public:
  virtual ~MapOutputSink() = default;

  virtual std::unique_ptr<MapOutput> create(Attempt& attempt, const Split& split, Schema schema) = 0;

  // Takes in the output of a map that an earlier run finished.
  virtual void recover(int /*map*/) {}

  // All the maps have ended, and the reduces will go without those that were given up.
  virtual void close(const std::set<int>& /*given_up*/) {}
};

// The reduces' side.
class MapOutputSource {
 public:
  virtual ~MapOutputSource() = default;

  virtual uint32_t partitions() const = 0;

  // 0 if it is not known.
  virtual uint64_t record_count(int partition) const = 0;

  // The partition's records in order, for one attempt.
  virtual std::unique_ptr<RecordSource> open(int partition) = 0;

  // No attempt will need the partition again.
  virtual void release(int /*partition*/) {}

  // The partition's reduce failed, and the command that repeats it will need its input.
  virtual void preserve(int /*partition*/) {}
};

// Both sides, for a job that runs in one process.
class MapOutputs : public MapOutputSink, public MapOutputSource {};

}  // namespace pipes
