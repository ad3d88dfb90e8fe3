#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "os/file.h"
#include "record/lines.h"
#include "record/stream.h"
#include "shuffle/shuffle.h"

namespace pipes {

enum class InputKind { kEither, kStream, kText };

// The lines that stand in for a stream are a mapper's, so the stream.map.output settings cut and join them.
LineSyntax text_syntax(const Configuration& conf);
std::unique_ptr<RecordSink> make_text_writer(ByteSink& sink, Schema schema, const Configuration& conf);

// The segments in a stage tool's input files, one after another. A file of text is one segment.
class Segments {
 public:
  // "-" is standard input, as is an empty list.
  Segments(std::vector<std::string> paths, InputKind kind, const Configuration& conf);

  // Moves to the next segment, or returns false. A file of no bytes is an error unless it is known to be
  // text, since that is also what a stage that died at once leaves.
  bool next();

  const std::string& name() const { return file_->name(); }
  bool is_text() const { return text_ != nullptr; }
  bool is_in_last_file() const { return next_path_ == paths_.size(); }
  const SegmentHeader& header() const { return is_text() ? text_header_ : stream_->header(); }
  RecordSource& records() { return is_text() ? *text_ : *stream_; }

  // For a caller that reads the current text itself: its file, and how much was read of that beyond
  // records().
  const File& file() const { return *file_; }
  size_t buffered_bytes() const { return input_->view().size(); }

  // The records of `input`, which has whole lines of the current text and must outlive the result. `before`
  // are the last bytes of the lines before those, in which the sign of a stream may begin.
  std::unique_ptr<RecordSource> open_text(InputBuffer& input, std::string_view before) const;

  // From the trailers of the files that were read to their ends.
  const Counters& counters() const { return counters_; }

 private:
  void open(const std::string& path);

  const std::vector<std::string> paths_;
  const InputKind kind_;
  const LineSyntax syntax_;
  const SegmentHeader text_header_;
  size_t next_path_ = 0;
  std::optional<File> file_;
  std::optional<InputBuffer> input_;
  std::optional<StreamReader> stream_;
  std::unique_ptr<RecordSource> text_;
  Counters counters_;
};

// The header of a segment of records that `shuffle` has sorted.
SegmentHeader sorted_header(const Shuffle& shuffle);

// Writes a whole stream, whose segments `write_segments` gives. If that throws, the stream says so, as
// `tool`'s.
void write_stream(ByteSink& sink, std::string_view tool, const std::function<void()>& write_segments);

// For a tool that failed before write_stream(): says so on standard output, unless that is a terminal. Beside
// another writer, silence would be taken for no records.
void write_stream_of_failure(std::string_view tool, const std::exception& error);

}  // namespace pipes
