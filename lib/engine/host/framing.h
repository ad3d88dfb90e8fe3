// How records cross a Streaming command's stdin and stdout: text, keyonlytext, rawbytes or typedbytes.
#pragma once

#include <atomic>
#include <memory>

#include "conf/configuration.h"
#include "record/lines.h"
#include "task/step.h"

namespace pipes {

// Whether the input format is exactly TextInputFormat, whose keys a mapper is spared by default.
bool has_plain_text_input(const Configuration& conf);

// Both pipes of a command, as the stream.* settings define them. A combiner has the reducer's.
// Any thread may call it. The ByteSink or ByteSource must outlive what is made from it.
class Framing {
 public:
  Framing(const Configuration& conf, Role role);

  std::unique_ptr<RecordSink> open_stdin(ByteSink& sink, Schema schema) const;

  // Output that ends inside a record, or that is not in the framing, is an Error that gives the offset.
  std::unique_ptr<RecordSource> open_stdout(ByteSource& source) const;
  Schema stdout_schema() const;

 private:
  enum class Kind { kText, kKeyOnlyText, kRawBytes, kTypedBytes };

  static Kind kind_of(const Configuration& conf, const TextKey& key);

  Kind stdin_kind_;
  Kind stdout_kind_;
  LineLayout stdin_layout_;
  LineSyntax stdout_syntax_;

  // Whether any map has written the separator. Null unless its absence deserves a warning.
  std::shared_ptr<std::atomic<bool>> separator_seen_;
};

}  // namespace pipes
