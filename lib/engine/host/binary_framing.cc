#include "host/binary_framing.h"

#include <utility>
#include <vector>

#include "base/error.h"
#include "wire/vint.h"

namespace pipes {
namespace {

constexpr size_t kRawLengthBytes = 4;

void append_raw_bytes(std::string& out, Type type, std::string_view content) {
  // A BytesWritable of either kind is serialized with just the length that is wanted.
  if (type == Type::kBytes || type == Type::kTypedBytes) return append_serialized(out, Type::kBytes, content);
  const size_t start = out.size();
  out.append(kRawLengthBytes, '\0');
  append_serialized(out, type, content);
  put_big_endian(&out[start], static_cast<uint32_t>(out.size() - start - kRawLengthBytes));
}

class PairReader final : public RecordSource {
 public:
  PairReader(ByteSource& source, Type type) : input_(source), cutter_(type) {}

  Schema schema() const override { return {cutter_.type(), cutter_.type()}; }

  Batch read() override {
    records_.clear();
    while (records_.size() < kBatchRecords) {
      if (take_pair()) continue;
      if (!records_.empty()) break;
      if (input_.fill()) continue;
      if (!input_.view().empty()) throw Error("{}", complaint("it ends before the pair does"));
      break;
    }
    return {records_};
  }

 private:
  // Returns false if the pair has not all arrived.
  bool take_pair() {
    try {
      Record pair;
      const size_t size = cutter_.cut(input_.view(), pair);
      if (size > 0) records_.push_back(pair);
      return !input_.take(size).empty();
    } catch (const LimitError& error) {
      throw LimitError("{}", complaint(error.what()));
    } catch (const Error& error) {  // Not permanent: a command that was cut short may do better next time.
      throw Error("{}", complaint(error.what()));
    }
  }

  std::string complaint(std::string_view reason) const {
    const std::string_view framing = cutter_.type() == Type::kBytes ? "rawbytes" : "typedbytes";
    return fmt::format("bad {} in the pair at byte {}: {}", framing, input_.position(), reason);
  }

  InputBuffer input_;
  PairCutter cutter_;
  std::vector<Record> records_;
};

template <auto append>
class PairWriter final : public RecordSink {
 public:
  PairWriter(ByteSink& sink, Schema schema) : output_(sink), schema_(schema) {}

  void write(const Batch& batch) override {
    frames_.clear();
    for (const Record& record : batch.records) {
      append(frames_, schema_.key, record.key);
      append(frames_, schema_.value, record.value);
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

// Of the key or value that `bytes` start with; 0 if it has not all come.
inline size_t PairCutter::measure(std::string_view bytes) {
  if (type_ == Type::kTypedBytes) return meter_.measure(bytes).value_or(0);
  if (bytes.size() < kRawLengthBytes) return 0;
  const size_t length = get_big_endian<uint32_t>(bytes.data());
  if (length > kMaxRecordBytes) {
    throw LimitError("expected a length from 0 to the limit of {} MiB, got {}", kMaxRecordBytes >> 20,
                     static_cast<int32_t>(length));
  }
  return bytes.size() - kRawLengthBytes < length ? 0 : kRawLengthBytes + length;
}

size_t PairCutter::cut(std::string_view bytes, Record& pair) {
  if (key_size_ == 0) key_size_ = measure(bytes);
  const size_t value_size = key_size_ == 0 ? 0 : measure(bytes.substr(key_size_));
  if (value_size == 0) return 0;
  const size_t head = type_ == Type::kBytes ? kRawLengthBytes : 0;
  pair = {bytes.substr(head, key_size_ - head), bytes.substr(key_size_ + head, value_size - head)};
  return std::exchange(key_size_, 0) + value_size;
}

std::unique_ptr<RecordSource> read_raw_bytes(ByteSource& source) {
  return std::make_unique<PairReader>(source, Type::kBytes);
}

std::unique_ptr<RecordSink> write_raw_bytes(ByteSink& sink, Schema schema) {
  return std::make_unique<PairWriter<append_raw_bytes>>(sink, schema);
}

std::unique_ptr<RecordSource> read_typed_bytes(ByteSource& source) {
  return std::make_unique<PairReader>(source, Type::kTypedBytes);
}

std::unique_ptr<RecordSink> write_typed_bytes(ByteSink& sink, Schema schema) {
  return std::make_unique<PairWriter<append_typed_bytes>>(sink, schema);
}

}  // namespace pipes
