// The files that hold what a task's parent and program said: a dump, raw directions or a packet capture.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/dump.h"

namespace pipes {

// One task's raw bytes, in the order in which they were recorded.
class Recording {
 public:
  virtual ~Recording() = default;

  // Nothing at the end. Throws Error, and must not be called again, if the file is damaged or cut.
  virtual std::optional<DumpChunk> read() = 0;

  std::string name;
  DumpHeader header;  // Only a dump has more than the defaults.
  bool is_dump = false;
  bool has_times = false;
  bool has_down = true;
  bool has_up = true;

  // Known once read() has given nothing, and only for a dump.
  std::optional<DumpEnd> end;
  int64_t end_time_us = 0;
};

// A chunk that waits until the header of its dump is known.
struct HeldChunk {
  Channel channel;
  int64_t time_us;
  std::string bytes;
};

struct RecordingOptions {
  // In a capture of several tasks, the port of the wanted one's parent. By default, the first task.
  std::optional<int64_t> port;

  // Called before each read of a file, which may wait.
  std::function<void()> before_read;

  // Called at the end of a file. Returns whether to look for more.
  std::function<bool()> await_more;
};

// Tells the files' kinds by their first bytes, and gives each task's recording to `take`. A raw downlink and
// a raw uplink that are next to each other are one task, as are NAME.down and a later NAME.up.
void for_each_recording(const std::vector<std::string>& paths, const RecordingOptions& options,
                        const std::function<void(std::unique_ptr<Recording>)>& take);

// The same, but throws UsageError unless the files hold `count` tasks, or one.
std::vector<std::unique_ptr<Recording>> open_recordings(const std::vector<std::string>& paths,
                                                        const RecordingOptions& options, size_t count);
std::unique_ptr<Recording> open_recording(const std::vector<std::string>& paths,
                                          const RecordingOptions& options = {});

// All that went down, then all that came up, then stderr, with no times: an order that timing cannot change.
// What must wait does so in temporary files.
std::unique_ptr<Recording> in_channel_order(std::unique_ptr<Recording> recording);

// Whether a file that starts with these four bytes is a packet capture: pcap or pcapng.
bool is_capture(std::string_view start);

// Reassembles the first TCP connection over IPv4 that carries an AUTHENTICATION_REQ, from `port` if that is
// given. Pings carry nothing, so they are never taken for it. Bytes that the capture missed are an Error.
std::unique_ptr<Recording> open_capture(std::unique_ptr<ByteSource> source, const std::string& name,
                                        std::optional<int64_t> port);

}  // namespace pipes
