#pragma once

#include "record/record.h"

namespace pipes {

class Attempt;

enum class Role { kMapper, kCombiner, kReducer };

inline std::string_view name_of(Role role) {
  return role == Role::kMapper ? "mapper" : role == Role::kCombiner ? "combiner" : "reducer";
}

// A mapper, combiner or reducer: a Streaming command, a Pipes program or a stock class.
// One step serves all of a job's tasks, so any thread may call it.
class Step {
 public:
  virtual ~Step() = default;

  // What it makes from records of `input`. Throws UsageError if it cannot take them.
  virtual Schema output_schema(Schema input) const = 0;

  // Turns all of `input` into `output`, which it does not finish. A combiner's or a reducer's input is
  // sorted, and its groups are runs of identical keys. `input` may be read on another thread while `output`
  // is written.
  virtual void run(Attempt& attempt, RecordSource& input, RecordSink& output) const = 0;
};

}  // namespace pipes
