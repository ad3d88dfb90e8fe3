// How records cross a Streaming command's stdin and stdout: text, keyonlytext, rawbytes or typedbytes.
#pragma once

#include <memory>

#include "conf/configuration.h"
#include "record/record.h"
#include "task/step.h"

namespace pipes {

// Both pipes of a command, as the stream.* settings define them. A combiner has the reducer's.
// Any thread may call it. The ByteSink or ByteSource must outlive what is made from it.
class Framing {
 public:
  Framing(const Configuration& conf, Role role);

  std::unique_ptr<RecordSink> open_stdin(ByteSink& sink, Schema schema) const;

  // Output that ends inside a record, or that is not in the framing, is an Error that gives the offset.
  std::unique_ptr<RecordSource> open_stdout(ByteSource& source) const;
  Schema stdout_schema() const;
};

}  // namespace pipes
