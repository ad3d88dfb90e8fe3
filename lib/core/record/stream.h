// Record streams: what the stage tools pass to each other, and keep as run files. See pipes-stream(5).
//
// A stage that dies must never be taken for the end of the data. So each segment ends in a trailer, the
// stream in a marker, every frame has a checksum, and a tool that fails says so in the stream.
#pragma once

#include <optional>
#include <string>

#include "base/counters.h"
#include "base/error.h"
#include "conf/configuration.h"
#include "record/block.h"

namespace pipes {

struct SegmentHeader {
  Schema schema;
  uint32_t partitions = 1;

  // The map task that wrote it, and its split in words. Absent once segments are merged.
  std::optional<int> task;
  std::string split;

  // Present if records are sorted by partition and key: the settings that give the order of keys.
  std::optional<Configuration::Entries> order;

  // Whether the stream has no other segment, so that a reader need not wait for more.
  bool is_alone = false;

  // The writer's settings for the partitioner, and of unsorted records for the comparator, so that later
  // stages agree.
  std::optional<Configuration::Entries> partitioner;
  std::optional<Configuration::Entries> comparator;
};

// What a failure frame says. The tool that wrote it has shown the whole cause.
class UpstreamFailure : public PermanentError {
 public:
  using PermanentError::PermanentError;
};

void write_stream_start(ByteSink& sink);
void write_stream_end(ByteSink& sink);
void write_stream_failure(ByteSink& sink, std::string_view message);

// Writes one segment to `sink`, which must outlive it, a whole frame with each call.
class SegmentWriter final : public BlockWriter {
 public:
  // `counters` are read by finish(), for the trailer.
  SegmentWriter(ByteSink& sink, const SegmentHeader& header, const Counters& counters);

  void finish() override;

 private:
  void take_block(std::span<char> headroom_and_block, std::optional<uint32_t> partition) override;

  ByteSink& sink_;
  const Counters& counters_;
  uint64_t checksum_ = 0;
};

// Whether `input` starts as a stream does, or is a stream cut short within its first bytes.
bool starts_as_stream(InputBuffer& input);

// Reads the segments of one stream, or of several that follow each other. As a source it gives the records of
// the current segment. Damage and a cut are PermanentErrors that start with `name`.
class StreamReader final : public RecordSource {
 public:
  // `input` must outlive it.
  StreamReader(InputBuffer& input, std::string name) : input_(input), name_(std::move(name)) {}

  // Moves to the next segment, past any unread records. Returns false at the end.
  bool next_segment();

  const SegmentHeader& header() const { return header_; }
  Schema schema() const override { return header_.schema; }
  Batch read() override;

  // The sums over the segments that were read to their ends.
  const Counters& counters() const { return counters_; }

 private:
  enum class State { kBeforeStream, kBetweenSegments, kInSegment, kAfterStream };
  struct Frame;

  Frame read_frame();
  void read_start();
  void read_trailer(std::string_view payload);
  [[noreturn]] void fail(std::string_view what) const;

  InputBuffer& input_;
  const std::string name_;
  State state_ = State::kBeforeStream;
  SegmentHeader header_;
  BlockReader block_;
  uint64_t frame_offset_ = 0;
  uint64_t count_ = 0;
  uint64_t checksum_ = 0;
  Counters counters_;
};

}  // namespace pipes
