// Streaming's two binary framings. The ByteSink or ByteSource must outlive what is made from it.
#pragma once

#include <memory>

#include "record/record.h"
#include "record/typed_bytes.h"

namespace pipes {

// Finds where each pair of a pipe ends, in linear time however its bytes arrive.
class PairCutter {
 public:
  // kBytes for rawbytes, or kTypedBytes.
  explicit PairCutter(Type type) : type_(type) {}

  Type type() const { return type_; }

  // The size of the pair that `bytes` start with, whose contents it puts in `pair`. It is 0 if the pair does
  // not end there, and the next call must be given the same bytes with more after them. Throws PermanentError
  // for bytes that are not in the framing.
  size_t cut(std::string_view bytes, Record& pair);

 private:
  size_t measure(std::string_view bytes);

  Type type_;
  TypedBytesMeter meter_{};
  size_t key_size_ = 0;  // 0 until it is known.
};

// Keys and values are BytesWritable. Other types are written in their serialized form.
std::unique_ptr<RecordSource> read_raw_bytes(ByteSource& source);
std::unique_ptr<RecordSink> write_raw_bytes(ByteSink& sink, Schema schema);

// Keys and values are TypedBytesWritable. Other types are converted.
std::unique_ptr<RecordSource> read_typed_bytes(ByteSource& source);
std::unique_ptr<RecordSink> write_typed_bytes(ByteSink& sink, Schema schema);

}  // namespace pipes
