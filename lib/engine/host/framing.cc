#include "host/framing.h"

#include <fmt/core.h>

#include "base/log.h"
#include "base/text.h"
#include "conf/keys.h"
#include "host/binary_framing.h"

namespace pipes {
namespace {

// A mapper's lines, watched for the mistake of `print(word, 1)`: a space where the separator belongs.
class WatchedLines final : public RecordSource {
 public:
  WatchedLines(ByteSource& source, const LineSyntax& syntax,
               std::shared_ptr<std::atomic<bool>> separator_seen)
      : lines_(source, syntax), separator_(syntax.separator), separator_seen_(std::move(separator_seen)) {}

  Schema schema() const override { return lines_.schema(); }

  Batch read() override {
    const Batch batch = lines_.read();
    if (*separator_seen_) return batch;
    if (!batch.empty()) {
      watch(batch.records);
    } else if (!example_.empty()) {
      warn("no separator",
           fmt::format(
               "no line of a map's output had the separator '{}', so whole lines such as '{}' are the keys; "
               "if a space should end the key, print the separator instead, or set {}",
               printable(separator_), example_, keys.stream_map.output.separator.name));
    }
    return batch;
  }

 private:
  // The lines of a batch lie end to end, so they are searched as one.
  void watch(std::span<const Record> records) {
    const std::string_view text(records.front().key.begin(), records.back().value.end());
    if (text.find(separator_) != std::string_view::npos) *separator_seen_ = true;
    if (!example_.empty() || text.find(' ') == std::string_view::npos) return;
    for (const Record& record : records) {
      if (example_.empty() && record.key.find(' ') != std::string_view::npos)
        example_ = excerpt(record.key, 60);
    }
  }

  LineReader lines_;
  const std::string separator_;
  const std::shared_ptr<std::atomic<bool>> separator_seen_;
  std::string example_;
};

// Byte strings cross a text pipe as they are, and a NullWritable as nothing.
Type on_text_pipe(Type type) { return is_byte_string(type) || type == Type::kNull ? Type::kText : type; }

}  // namespace

bool has_plain_text_input(const Configuration& conf) {
  if (!conf.has(keys.input_format)) return !conf.has(keys.record_reader);
  return trim(conf.get(keys.input_format)) == default_text(keys.input_format);
}

Framing::Kind Framing::kind_of(const Configuration& conf, const TextKey& key) {
  const std::string id = to_lower(conf.get(key));
  if (id == "keyonlytext") return Kind::kKeyOnlyText;
  if (id == "rawbytes") return Kind::kRawBytes;
  if (id == "typedbytes") return Kind::kTypedBytes;
  if (id != "text") {
    warn("framing " + id,
         fmt::format("{}={} is not text, keyonlytext, rawbytes or typedbytes; like Hadoop, using text",
                     key.name, excerpt(id)));
  }
  return Kind::kText;
}

Framing::Framing(const Configuration& conf, Role role) {
  const bool is_mapper = role == Role::kMapper;
  const StreamKeys& side = is_mapper ? keys.stream_map : keys.stream_reduce;
  stdin_kind_ = kind_of(conf, side.input.framing);
  stdout_kind_ = kind_of(conf, side.output.framing);

  stdin_layout_.separator = conf.get(side.input.separator);
  stdin_layout_.with_value = stdin_kind_ == Kind::kText;
  if (is_mapper && stdin_kind_ == Kind::kText)
    stdin_layout_.with_key = !conf.get(keys.ignore_key, has_plain_text_input(conf));

  if (stdout_kind_ != Kind::kText) return;
  stdout_syntax_.separator = conf.get(side.output.separator);
  stdout_syntax_.key_fields = conf.get(side.output_key_fields);
  if (is_mapper && conf.get(keys.reduces) > 0) separator_seen_ = std::make_shared<std::atomic<bool>>(false);
}

std::unique_ptr<RecordSink> Framing::open_stdin(ByteSink& sink, Schema schema) const {
  if (stdin_kind_ == Kind::kRawBytes) return write_raw_bytes(sink, schema);
  if (stdin_kind_ == Kind::kTypedBytes) return write_typed_bytes(sink, schema);
  return std::make_unique<LineWriter>(sink, Schema{on_text_pipe(schema.key), on_text_pipe(schema.value)},
                                      stdin_layout_);
}

std::unique_ptr<RecordSource> Framing::open_stdout(ByteSource& source) const {
  if (stdout_kind_ == Kind::kRawBytes) return read_raw_bytes(source);
  if (stdout_kind_ == Kind::kTypedBytes) return read_typed_bytes(source);
  if (separator_seen_) return std::make_unique<WatchedLines>(source, stdout_syntax_, separator_seen_);
  return std::make_unique<LineReader>(source, stdout_syntax_, stdout_schema());
}

Schema Framing::stdout_schema() const {
  if (stdout_kind_ == Kind::kRawBytes) return {Type::kBytes, Type::kBytes};
  if (stdout_kind_ == Kind::kTypedBytes) return {Type::kTypedBytes, Type::kTypedBytes};
  return {Type::kText, stdout_kind_ == Kind::kText ? Type::kText : Type::kNull};
}

}  // namespace pipes
