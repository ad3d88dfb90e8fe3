#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "recording/recording.h"
#include "recording/task_facts.h"

namespace pipes {

// Writes the dump of a task whose role and attempt are known only from its own messages. It holds the first
// chunks back until they tell, but at most for a second, so that a stuck handshake leaves a dump too.
class TapRecorder {
 public:
  TapRecorder(std::string path, const std::vector<std::string>& command);

  void record(Channel channel, std::string_view bytes);
  void end(const DumpEnd& how);

  // How long the caller may wait before it calls open_if_overdue(); -1 for ever.
  int patience_ms() const { return is_open_ ? -1 : 250; }
  void open_if_overdue();

 private:
  int64_t now_us() const;
  void read_opening(std::string_view more);
  void open();
  template <typename Write>
  void try_to(Write write);

  std::string path_;
  DumpHeader header_;
  const std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::vector<HeldChunk> held_;
  size_t held_bytes_ = 0;
  std::string unparsed_;
  TaskFacts facts_;
  bool is_open_ = false;
  std::unique_ptr<DumpWriter> writer_;  // Null again after a failure.
};

}  // namespace pipes
