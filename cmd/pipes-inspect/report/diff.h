// pipes-inspect diff: the first difference that matters between two conversations.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "recording/recording.h"

namespace pipes {

struct Comparison {
  bool uplinks_only = false;

  // The first task failed. So its uplink need only be the start of the other's, and nothing else counts.
  bool first_is_unfinished = false;
};

// Compares the directions that both have: what went down, then what came up, then the counters' totals, a
// Streaming command's exit, and last the settings. Times, PROGRESS, STATUS, digests, stderr and the settings
// that differ between any two runs do not count. Returns lines for the user, or nothing if the two agree.
// Throws Error if one is damaged before a difference is found.
std::optional<std::string> first_difference(std::unique_ptr<Recording> a, std::unique_ptr<Recording> b,
                                            Comparison how = {});

}  // namespace pipes
