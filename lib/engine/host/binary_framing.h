// Streaming's two binary framings. The ByteSink or ByteSource must outlive what is made from it.
#pragma once

#include <memory>

#include "record/record.h"

namespace pipes {

// Keys and values are BytesWritable. Other types are written in their serialized form.
std::unique_ptr<RecordSource> read_raw_bytes(ByteSource& source);
std::unique_ptr<RecordSink> write_raw_bytes(ByteSink& sink, Schema schema);

// Keys and values are TypedBytesWritable. Other types are converted.
std::unique_ptr<RecordSource> read_typed_bytes(ByteSource& source);
std::unique_ptr<RecordSink> write_typed_bytes(ByteSink& sink, Schema schema);

}  // namespace pipes
