// Hadoop's SequenceFile, version 6: plain, with each value compressed, or compressed in blocks.
#pragma once

#include <memory>
#include <string_view>

#include "conf/configuration.h"
#include "record/record.h"

namespace pipes {

struct Codec;

inline constexpr std::string_view kSequenceFileMagic = "SEQ";
inline constexpr size_t kSyncBytes = 16;

// All the records of a file, in its own types. The header is read at once. A class that we do not have, and
// a file that is damaged or cut short, are PermanentErrors that give `name` and the offset.
// `source` must outlive the result.
std::unique_ptr<RecordSource> read_sequence_file(ByteSource& source, std::string_view name);

// The same for a path or URI as a user typed it.
std::unique_ptr<RecordSource> read_sequence_file(std::string_view path, const Configuration& conf);

struct SequenceCompression {
  const Codec* codec = nullptr;  // None for a plain file.
  bool in_blocks = false;
};

// Writes a file to `sink`, which must outlive the result. The same records give the same bytes.
std::unique_ptr<RecordSink> write_sequence_file(ByteSink& sink, Schema schema, const Configuration& conf,
                                                SequenceCompression compression = {});

}  // namespace pipes
