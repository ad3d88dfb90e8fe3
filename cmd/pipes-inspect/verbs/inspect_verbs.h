// The verbs of pipes-inspect. Each is a struct: its members are what its options set, and its constructor
// declares them.
#pragma once

#include <filesystem>
#include <functional>

#include "base/error.h"
#include "recording/conversation.h"
#include "tool/tool.h"

namespace pipes {

// decode, encode, check, stats, diff and redact.
void add_reading_verbs(Tool& tool);

// tap, replay and minimize.
void add_running_verbs(Tool& tool);

// cat and job.
void add_viewing_verbs(Tool& tool);

// What the verbs that read recordings share.
struct Recordings {
  void declare(Command& verb) {
    verb.positional("FILE", paths, "Dumps, raw downlinks and uplinks, or pcap and pcapng files");
    verb.number("--port", "PORT", options.port, "In a capture, take the task whose parent has this port");
  }

  void for_each(const std::function<void(Conversation&)>& take) const {
    for_each_recording(paths, options, [&](std::unique_ptr<Recording> recording) {
      Conversation conversation(std::move(recording));
      take(conversation);
    });
  }

  void refuse_to_replace(const std::string& output) const {
    std::error_code ignored;
    for (const std::string& path : paths) {
      if (std::filesystem::equivalent(path, output, ignored))
        throw UsageError("{} is both the input and the output", output);
    }
  }

  Words paths;
  RecordingOptions options;
};

}  // namespace pipes
