// pipes-inspect replay and minimize: a recorded task, played again to a live program.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "conf/configuration.h"

namespace pipes {

// Neither function may be called while another thread runs.
struct ReplayOptions {
  std::vector<std::string> paths;  // One recording.
  std::optional<int64_t> port;
  std::vector<std::string> command;
  Configuration::Entries settings;       // They replace the recorded ones.
  std::chrono::milliseconds timeout{0};  // The longest silence of a program that has not hung. 0 is no limit.
  std::string dump_path;                 // Where to record the run; for minimize, the last one.
};

// Throws Error, with the fault, unless the program finishes the task. Returns the first difference from the
// recorded uplink, if there is one. `input_path`, if set, replaces the file that a map reads for itself.
std::optional<std::string> replay(const ReplayOptions& options, const std::string& input_path);

struct MinimizeOptions {
  // If set, a run has failed the same way if its stderr matches this, however it ended.
  std::string pattern;
  int64_t max_runs = 1000;
};

// Takes records out for as long as the program still fails the same way, and writes those that are left to
// `sink`. Throws Error if it does not fail on them all.
void minimize(const ReplayOptions& options, const MinimizeOptions& search, ByteSink& sink);

}  // namespace pipes
