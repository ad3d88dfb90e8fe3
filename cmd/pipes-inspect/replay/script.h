// What a recorded task was sent, made ready to be sent again: all of it, or some of its records.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "conf/configuration.h"
#include "recording/conversation.h"

namespace pipes {

// Records are numbered from 0. In a Pipes reduce, each value is one.
struct RecordRange {
  uint64_t first;
  uint64_t end;
};

// In order, and none is empty.
using Selection = std::vector<RecordRange>;

struct ScriptOptions {
  Configuration::Entries settings;  // They replace the recorded ones.
  std::string input_path;           // If set, it replaces the file of a map's split.
  bool is_indexed = false;          // Needed for selections. It takes 8 bytes of memory a record.
};

bool is_input_record(const WireEvent& event);

// It has no handshake. A task that failed was often not sent all its input, so a script stops at the last
// whole record, and closes the input there. The records wait in a temporary file.
class Script {
 public:
  // Throws PermanentError unless the recording reaches the start of a task. Damage after that is a warning.
  Script(std::unique_ptr<Recording> recording, const ScriptOptions& options);

  // The script must outlive these.
  std::unique_ptr<ByteSource> open() const;
  std::unique_ptr<ByteSource> open(const Selection& selection) const;

  DumpHeader header;
  uint64_t record_count = 0;
  bool reads_own_input = false;

  // Of the recorded task.
  bool has_uplink = false;
  bool has_finished = false;
  std::optional<DumpEnd> ending;

 private:
  struct Group {
    uint64_t first_record;
    uint64_t key_offset;  // The key runs from here to the start of that record.
  };

  void add_opening(const WireEvent& event, const ScriptOptions& options);
  void add_map_task(Message message, const std::string& input_path);
  void add_record(std::string_view bytes, bool is_indexed, OutputBuffer& output);

  std::string opening_;
  std::string closing_;
  File records_ = File::temporary(default_temporary_folder());
  uint64_t records_bytes_ = 0;
  std::string unwritten_key_;
  std::vector<uint64_t> starts_;
  std::vector<Group> groups_;
};

}  // namespace pipes
