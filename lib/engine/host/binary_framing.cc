#include "host/binary_framing.h"

#include <optional>
#include <utility>
#include <vector>

#include "base/error.h"
#include "record/typed_bytes.h"
#include "wire/vint.h"

namespace pipes {
namespace {

struct RawBytes {
  static constexpr std::string_view kName = "rawbytes";
  static constexpr Type kType = Type::kBytes;
  static constexpr size_t kHeaderBytes = 4;

  static std::optional<size_t> measure(std::string_view bytes) {
    if (bytes.size() < kHeaderBytes) return std::nullopt;
    const size_t length = get_big_endian<uint32_t>(bytes.data());
    if (length > kMaxRecordBytes) {
      throw PermanentError("expected a length from 0 to the limit of {} MiB, got {}", kMaxRecordBytes >> 20,
                           static_cast<int32_t>(length));
    }
    if (bytes.size() - kHeaderBytes < length) return std::nullopt;
    return kHeaderBytes + length;
  }

  static void append(std::string& out, Type type, std::string_view content) {
    // A BytesWritable of either kind is serialized with just the length that is wanted.
    if (type == Type::kBytes || type == Type::kTypedBytes)
      return append_serialized(out, Type::kBytes, content);
    const size_t start = out.size();
    out.append(kHeaderBytes, '\0');
    append_serialized(out, type, content);
    put_big_endian(&out[start], static_cast<uint32_t>(out.size() - start - kHeaderBytes));
  }
};

struct TypedBytes : TypedBytesMeter {
  static constexpr std::string_view kName = "typedbytes";
  static constexpr Type kType = Type::kTypedBytes;
  static constexpr size_t kHeaderBytes = 0;
  static constexpr auto append = append_typed_bytes;
};

template <typename Frame>
class PairReader final : public RecordSource {
 public:
  explicit PairReader(ByteSource& source) : input_(source) {}

  Schema schema() const override { return {Frame::kType, Frame::kType}; }

  Batch read() override {
    records_.clear();
    while (records_.size() < kBatchRecords) {
      if (take_pair()) continue;
      if (!records_.empty()) break;
      if (input_.fill()) continue;
      if (!input_.view().empty()) fail("it ends before the pair does");
      break;
    }
    return {records_};
  }

 private:
  // Returns false if the pair has not all arrived.
  bool take_pair() {
    if (key_size_ == 0) key_size_ = measure_from(0);
    const size_t value_size = key_size_ == 0 ? 0 : measure_from(key_size_);
    if (value_size == 0) return false;
    const std::string_view key = input_.take(std::exchange(key_size_, 0));
    records_.push_back(
        {key.substr(Frame::kHeaderBytes), input_.take(value_size).substr(Frame::kHeaderBytes)});
    return true;
  }

  size_t measure_from(size_t offset) {
    try {
      return frame_.measure(input_.view().substr(offset)).value_or(0);
    } catch (const Error& error) {
      fail(error.what());
    }
  }

  // Not permanent: a command that was cut short may do better in another attempt.
  [[noreturn]] void fail(std::string_view reason) const {
    throw Error("bad {} in the pair at byte {}: {}", Frame::kName, input_.position(), reason);
  }

  InputBuffer input_;
  Frame frame_{};
  size_t key_size_ = 0;
  std::vector<Record> records_;
};

template <typename Frame>
class PairWriter final : public RecordSink {
 public:
  PairWriter(ByteSink& sink, Schema schema) : output_(sink), schema_(schema) {}

  void write(const Batch& batch) override {
    frames_.clear();
    for (const Record& record : batch.records) {
      Frame::append(frames_, schema_.key, record.key);
      Frame::append(frames_, schema_.value, record.value);
    }
    output_.write(frames_);
  }

  void finish() override { output_.flush(); }

 private:
  OutputBuffer output_;
  const Schema schema_;
  std::string frames_;
};

}  // namespace

std::unique_ptr<RecordSource> read_raw_bytes(ByteSource& source) {
  return std::make_unique<PairReader<RawBytes>>(source);
}

std::unique_ptr<RecordSink> write_raw_bytes(ByteSink& sink, Schema schema) {
  return std::make_unique<PairWriter<RawBytes>>(sink, schema);
}

std::unique_ptr<RecordSource> read_typed_bytes(ByteSource& source) {
  return std::make_unique<PairReader<TypedBytes>>(source);
}

std::unique_ptr<RecordSink> write_typed_bytes(ByteSink& sink, Schema schema) {
  return std::make_unique<PairWriter<TypedBytes>>(sink, schema);
}

}  // namespace pipes
