#include "segment/segments.h"

#include "base/log.h"
#include "base/text.h"
#include "conf/keys.h"

namespace pipes {
namespace {

class TextSegment final : public RecordSource {
 public:
  TextSegment(InputBuffer& input, LineSyntax syntax) : scanner_(input, std::move(syntax)) {}

  Schema schema() const override { return {}; }
  Batch read() override { return {scanner_.next()}; }

 private:
  LineScanner scanner_;
};

}  // namespace

LineSyntax text_syntax(const Configuration& conf) {
  return {conf.get(keys.stream_map.output.separator), conf.get(keys.stream_map.output_key_fields)};
}

std::unique_ptr<RecordSink> make_text_writer(ByteSink& sink, Schema schema, const Configuration& conf) {
  return std::make_unique<LineWriter>(sink, schema,
                                      LineLayout{conf.get(keys.stream_map.output.separator),
                                                 schema.key != Type::kNull, schema.value != Type::kNull});
}

Segments::Segments(std::vector<std::string> paths, InputKind kind, const Configuration& conf)
    : paths_(paths.empty() ? std::vector<std::string>{"-"} : std::move(paths)),
      kind_(kind),
      syntax_(text_syntax(conf)) {}

void Segments::open(const std::string& path) {
  file_ = File::open(path);
  if (file_->is_terminal() && kind_ != InputKind::kText) {
    throw UsageError(
        "expected records on standard input, which is a terminal. Pipe them in, name a file, or type lines "
        "with --from text");
  }
  input_.emplace(*file_, size_t{1} << 20);
  if (kind_ != InputKind::kText && !input_->require(1)) {
    throw PermanentError(
        "{} is empty, so the stage before may have died. If it is text with no lines, give --from text",
        name());
  }
  if (kind_ == InputKind::kStream || (kind_ == InputKind::kEither && starts_as_stream(*input_))) {
    stream_.emplace(*input_, name());
    return;
  }
  const std::string_view start = input_->view();
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    warn("UTF-16",
         fmt::format("{} starts as UTF-16 does; its bytes are not decoded, so convert it with iconv first",
                     name()));
  }
  if (start.starts_with("\x1f\x8b\x08") && kind_ == InputKind::kEither) {
    throw PermanentError("{} is compressed with gzip; pipe it through zcat, or give --from text", name());
  }
  if (start.starts_with("\xef\xbb\xbf")) input_->take(3);
  text_ = std::make_unique<TextSegment>(*input_, syntax_);
}

bool Segments::next() {
  text_.reset();
  while (!text_ && !(stream_ && stream_->next_segment())) {
    if (stream_) counters_.add(stream_->counters());
    stream_.reset();
    if (is_in_last_file()) return false;
    open(paths_[next_path_++]);
  }
  return true;
}

SegmentHeader sorted_header(const Shuffle& shuffle) {
  return {.schema = shuffle.schema(),
          .partitions = shuffle.partitions(),
          .order = shuffle.order().settings(),
          .partitioner = shuffle.placement()};
}

void write_stream(ByteSink& sink, std::string_view tool, const std::function<void()>& write_segments) {
  write_stream_start(sink);
  try {
    write_segments();
  } catch (const std::exception& error) {
    const bool is_passed_on = dynamic_cast<const UpstreamFailure*>(&error) != nullptr;
    try {
      write_stream_failure(sink, is_passed_on ? error.what()
                                              : fmt::format("an earlier stage, {}, failed: {}", tool,
                                                            split(error.what(), "\n")[0]));
    } catch (const Error&) {
      // The stream lacks its end marker, which says as much; the first error is the one to report.
    }
    throw;
  }
  write_stream_end(sink);
}

}  // namespace pipes
