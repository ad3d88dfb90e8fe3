// The SequenceFile input formats, AutoInputFormat, and the reader of a whole SequenceFile.
#include "base/utf8.h"
#include "format/file_format.h"
#include "format/sequence_file.h"
#include "format/sequence_reader.h"
#include "record/batch_builder.h"
#include "storage/uri.h"

namespace pipes {
namespace {

enum class View { kStored, kText, kBinary };

class SequenceRecords final : public RecordSource {
 public:
  template <typename Source>
  SequenceRecords(Source& source, View view) : reader_(source), view_(view) {
    if (view != View::kBinary)
      stored_ = {type_of_class(reader_.key_class()), type_of_class(reader_.value_class())};
  }

  Schema schema() const override { return view_ == View::kText ? Schema{} : stored_; }

  Batch read() override {
    const std::span<Record> records = reader_.next();
    if (view_ == View::kBinary) return {records};
    try {
      for (Record& record : records) {
        record = {content_of(stored_.key, record.key), content_of(stored_.value, record.value)};
        if (view_ == View::kText)
          texts_.add(to_text(key_, stored_.key, record.key), to_text(value_, stored_.value, record.value));
      }
    } catch (const PermanentError& error) {
      reader_.fail(fmt::format("{}, in or shortly before the record", error.what()));
    }
    return view_ == View::kText ? texts_.take() : Batch{records};
  }

 private:
  // SequenceFileAsTextRecordReader goes through a Java String, which cannot hold broken UTF-8.
  static std::string_view to_text(std::string& text, Type type, std::string_view content) {
    text.clear();
    append_text(text, type, content);
    if (!is_utf8(text)) text = repair_utf8(text);
    return text;
  }

  SequenceReader reader_;
  const View view_;
  Schema stored_{Type::kBytes, Type::kBytes};
  BatchBuilder texts_;
  std::string key_;
  std::string value_;
};

class SequenceFormat final : public FileFormat {
 public:
  explicit SequenceFormat(View view) : view_(view) {}

  bool is_splittable(const FileStatus&) const override { return true; }
  uint64_t min_split_bytes() const override { return 102400; }
  bool reads_map_files() const override { return true; }

  std::unique_ptr<RecordSource> open(InputFile& file) const override {
    return std::make_unique<SequenceRecords>(file, view_);
  }

 private:
  const View view_;
};

class AutoFormat final : public FileFormat {
 public:
  explicit AutoFormat(const Configuration& conf) : text_(make_text_format(conf)) {}

  bool is_splittable(const FileStatus& file) const override {
    const bool splittable = text_->is_splittable(file);
    if (!splittable && file.size > file.block_size) {
      warn_hadoop_misreads(file.uri, "AutoInputFormat cuts the compressed bytes");
    }
    return splittable;
  }

  std::unique_ptr<RecordSource> open(InputFile& file) const override {
    const bool is_sequence_file = file.read_at(0, kSequenceFileMagic.size()) == kSequenceFileMagic;
    file.seek(0);
    return is_sequence_file ? std::make_unique<SequenceRecords>(file, View::kStored) : text_->open(file);
  }

 private:
  const std::unique_ptr<FileFormat> text_;
};

class WholeFile final : public RecordSource {
 public:
  // `owned`, if given, is `source`.
  WholeFile(ByteSource& source, std::string_view name, std::unique_ptr<ByteSource> owned = nullptr)
      : name_(name), owned_(std::move(owned)), records_(naming_file(name, [&] {
          return std::make_unique<SequenceRecords>(source, View::kStored);
        })) {}

  Schema schema() const override { return records_->schema(); }
  Batch read() override {
    return naming_file(name_, [&] { return records_->read(); });
  }

 private:
  const std::string name_;
  const std::unique_ptr<ByteSource> owned_;
  const std::unique_ptr<RecordSource> records_;
};

}  // namespace

std::unique_ptr<FileFormat> make_sequence_format(const Configuration&) {
  return std::make_unique<SequenceFormat>(View::kStored);
}

std::unique_ptr<FileFormat> make_sequence_as_text_format(const Configuration&) {
  return std::make_unique<SequenceFormat>(View::kText);
}

std::unique_ptr<FileFormat> make_sequence_as_binary_format(const Configuration&) {
  return std::make_unique<SequenceFormat>(View::kBinary);
}

std::unique_ptr<FileFormat> make_auto_format(const Configuration& conf) {
  return std::make_unique<AutoFormat>(conf);
}

std::unique_ptr<RecordSource> read_sequence_file(ByteSource& source, std::string_view name) {
  return std::make_unique<WholeFile>(source, name);
}

std::unique_ptr<RecordSource> read_sequence_file(std::string_view path, const Configuration& conf) {
  const std::string uri = qualify(path, conf);
  std::unique_ptr<ByteSource> file = storage_for(uri, conf)->open(uri, 0);
  ByteSource& source = *file;
  return std::make_unique<WholeFile>(source, display_name(uri), std::move(file));
}

}  // namespace pipes
