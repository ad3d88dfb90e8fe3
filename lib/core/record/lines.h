// Records as lines of text, in both directions.
#pragma once

#include <string>

#include "record/batch_builder.h"
#include "record/line_scanner.h"
#include "record/record.h"

namespace pipes {

// Reads `source`, which must outlive it, as Text keys and values.
class LineReader final : public RecordSource {
 public:
  LineReader(ByteSource& source, LineSyntax syntax, Schema schema = {})
      : input_(source), scanner_(input_, std::move(syntax)), schema_(schema) {}

  Schema schema() const override { return schema_; }
  Batch read() override { return {scanner_.next()}; }

 private:
  InputBuffer input_;
  LineScanner scanner_;
  Schema schema_;
};

struct LineLayout {
  std::string separator = "\t";

  // Without one of the two there is no separator; without both, no line.
  bool with_key = true;
  bool with_value = true;
};

// Writes key, separator, value and LF to `sink`, which must outlive it. Nothing is escaped, and types other
// than Text are written as by Java's toString().
class LineWriter final : public RecordSink {
 public:
  LineWriter(ByteSink& sink, Schema schema, LineLayout layout);

  void write(const Batch& batch) override;
  void finish() override { output_.flush(); }

 private:
  Batch to_text(const Batch& batch);

  // The bytes that `records` lie in, if those are already the lines to write; else nothing.
  std::string_view as_written(std::span<const Record> records) const;

  OutputBuffer output_;
  const Schema schema_;
  const LineLayout layout_;
  BatchBuilder texts_;
};

}  // namespace pipes
