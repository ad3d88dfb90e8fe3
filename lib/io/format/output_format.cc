#include "format/output_format.h"

#include "base/error.h"
#include "base/text.h"
#include "conf/class_table.h"
#include "conf/keys.h"
#include "format/codec.h"
#include "format/sequence_file.h"
#include "record/lines.h"

namespace pipes {
namespace {

// Null if the output is not to be compressed.
const Codec* output_codec(const Configuration& conf) {
  if (!conf.get(keys.compress_output)) return nullptr;
  const Codec& codec = codec_from(conf, keys.output_codec);
  codec.make_encoder(conf);  // Refuses a bad setting before any task runs.
  return &codec;
}

class CompressedLines final : public RecordSink {
 public:
  CompressedLines(std::unique_ptr<ByteSink> packer, Schema schema, LineLayout layout)
      : packer_(std::move(packer)), lines_(*packer_, schema, std::move(layout)) {}

  void write(const Batch& batch) override { lines_.write(batch); }
  void finish() override {
    lines_.finish();
    packer_->finish();
  }

 private:
  const std::unique_ptr<ByteSink> packer_;
  LineWriter lines_;
};

class TextOutput final : public OutputFormat {
 public:
  explicit TextOutput(const Configuration& conf)
      : conf_(conf), codec_(output_codec(conf)), separator_(conf.get(keys.output_separator)) {}

  std::optional<std::string> suffix() const override {
    return std::string(codec_ != nullptr ? codec_->suffix : "");
  }

  std::unique_ptr<RecordSink> open(ByteSink& sink, Schema schema) const override {
    const LineLayout layout{separator_, schema.key != Type::kNull, schema.value != Type::kNull};
    if (codec_ == nullptr) return std::make_unique<LineWriter>(sink, schema, layout);
    return std::make_unique<CompressedLines>(compress(sink, *codec_, conf_), schema, layout);
  }

 private:
  const Configuration& conf_;
  const Codec* const codec_;
  const std::string separator_;
};

class SequenceOutput final : public OutputFormat {
 public:
  explicit SequenceOutput(const Configuration& conf) : conf_(conf) {
    conf.get(keys.sequence_block_size);  // Refuses a bad setting before any task runs.
    const Codec* const codec = output_codec(conf);
    if (codec == nullptr) return;
    const std::string type = conf.get(keys.compression_type);
    if (type != "NONE" && type != "RECORD" && type != "BLOCK") {
      throw UsageError("{} must be NONE, RECORD or BLOCK, not \"{}\"", keys.compression_type.name,
                       excerpt(type));
    }
    if (type != "NONE") compression_ = {codec, type == "BLOCK"};
  }

  std::optional<std::string> suffix() const override { return ""; }

  std::unique_ptr<RecordSink> open(ByteSink& sink, Schema schema) const override {
    return write_sequence_file(sink, schema, conf_, compression_);
  }

 private:
  const Configuration& conf_;
  SequenceCompression compression_;
};

class NullOutput final : public OutputFormat {
 public:
  explicit NullOutput(const Configuration&) {}

  std::optional<std::string> suffix() const override { return std::nullopt; }
  std::unique_ptr<RecordSink> open(ByteSink&, Schema) const override { return std::make_unique<Discard>(); }

 private:
  struct Discard final : RecordSink {
    void write(const Batch&) override {}
    void finish() override {}
  };
};

template <typename Format>
std::unique_ptr<OutputFormat> make(const Configuration& conf) {
  return std::make_unique<Format>(conf);
}

struct OutputClass {
  std::string_view name;
  std::unique_ptr<OutputFormat> (*make)(const Configuration&);
};

constexpr OutputClass kOutputFormats[] = {
    {"org.apache.hadoop.mapred.TextOutputFormat", make<TextOutput>},
    {"org.apache.hadoop.mapred.SequenceFileOutputFormat", make<SequenceOutput>},
    {"org.apache.hadoop.mapred.lib.NullOutputFormat", make<NullOutput>},
};

}  // namespace

std::unique_ptr<OutputFormat> make_output_format(const Configuration& conf) {
  return find_class(kOutputFormats, "output format", trim(conf.get(keys.output_format))).make(conf);
}

std::vector<std::string_view> output_class_names() { return class_names(kOutputFormats); }

}  // namespace pipes
