// A dump: everything that one attempt's program was sent and said, as raw chunks with their times.
//
// It must be cheap to write and must survive a kill. So chunks are not parsed, buffered or indexed: each is
// one write, and a file that stops anywhere is good up to there. A frame's head has a checksum of its own, so
// that a damaged length is not taken for a cut. pipes-protocol(5) gives the layout.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "os/file.h"
#include "storage/new_file.h"
#include "task/step.h"

namespace pipes {

// A dump of any version starts with this.
inline constexpr std::string_view kDumpMagic = "pipes-dump ";

enum class Protocol { kPipes, kStreaming };

// For Streaming, down is the command's stdin and up is its stdout.
enum class Channel { kDown, kUp, kStderr };

struct DumpHeader {
  Protocol protocol = Protocol::kPipes;
  Role role = Role::kMapper;
  std::string attempt;
  std::vector<std::string> command;
  // What a reader needs to understand the bytes, such as the stream.* keys. Never the secret.
  std::map<std::string, std::string> settings;
  int64_t started_ms = 0;  // Since 1970. The writer takes 0 to mean now.
};

// How the program ended. Neither number is set if that is not known, as when it never started.
struct DumpEnd {
  Json to_json() const;

  std::optional<int> exit_code;
  std::optional<int> signal;
  std::string failure;  // Why the attempt failed. Empty if it did not.
};

// "map", "combine" or "reduce".
std::string_view dump_role_name(Role role);

// Any thread may call it. Each call throws Error if the file cannot be written.
class DumpWriter {
 public:
  enum class Use {
    kRecording,  // Of a running task. The file appears at once, so that it can be followed and outlasts a
                 // kill.
    kResult,  // The tool's data. The file appears at end(), and a reader that has gone ends the tool quietly.
  };

  // The file is for its owner alone. "-" is standard output.
  DumpWriter(const std::string& path, const DumpHeader& header, Use use = Use::kRecording);

  // `time_us` counts from the start of the dump, and is by default now. Calls after end() do nothing.
  void record(Channel channel, std::string_view bytes, std::optional<int64_t> time_us = {});
  void end(const DumpEnd& how, std::optional<int64_t> time_us = {});

 private:
  void write_frame(char kind, std::string_view payload, std::optional<int64_t> time_us);

  NewFile file_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  uint64_t chain_;
  bool ended_ = false;
};

struct DumpChunk {
  Channel channel;
  int64_t time_us;
  std::string_view bytes;  // Never empty. Valid until the next read.
};

// The bytes of a dump are not those that were written. A cut is no damage.
class DumpDamage : public PermanentError {
 public:
  using PermanentError::PermanentError;
};

// Reads in constant memory, so a long chunk may come in pieces. It throws DumpDamage, with the offset, before
// it gives any of a damaged frame.
class DumpReader {
 public:
  // Reads the header. `source` must outlive the reader; `name` is for messages.
  DumpReader(ByteSource& source, std::string name);

  const DumpHeader& header() const { return header_; }

  // Nothing at the end of the dump, or where it is cut.
  std::optional<DumpChunk> read();

  // Once read() has given nothing: how and when the program ended, or nothing if the dump is cut.
  const std::optional<DumpEnd>& end() const { return end_; }
  int64_t time_us() const { return time_us_; }
  uint64_t bytes_read() const { return input_.position() + input_.view().size(); }

 private:
  void read_first_line();
  bool start_frame();
  [[noreturn]] void fail(uint64_t offset, std::string_view what) const;
  template <typename Parse>
  bool read_json_frame(Parse parse);

  InputBuffer input_;
  std::string name_;
  DumpHeader header_;
  std::optional<DumpEnd> end_;
  bool has_checksums_ = true;
  uint64_t chain_;
  char kind_ = 0;
  int64_t time_us_ = 0;
  size_t left_in_frame_ = 0;
};

}  // namespace pipes
