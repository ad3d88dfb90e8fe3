// pipes-inspect stats: a conversation in numbers.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/counters.h"
#include "recording/conversation.h"

namespace pipes {

struct Stats {
  struct Amount {
    uint64_t count = 0;
    uint64_t bytes = 0;
  };

  struct Traffic {
    std::string_view direction;
    std::string_view type;
    Amount amount;
  };

  struct HotKey {
    std::string key;
    uint64_t records;
  };

  struct Silence {
    int64_t start_us;
    int64_t length_us;
    std::string after;  // "up STATUS"
  };

  std::string name;
  std::string attempt;  // As describe_attempt() gives it.
  std::vector<Traffic> traffic;
  Counters counters;

  // Of a map's output or of a reduce's input, the hottest first. With too many distinct keys to hold, the
  // rare ones are forgotten, and each count may be low by up to `hot_key_error`.
  std::vector<HotKey> hot_keys;
  uint64_t hot_key_error = 0;

  // Where a map's output goes. Empty if only a partitioner class could tell.
  std::map<int64_t, Amount> partitions;
  int64_t reducers = 0;

  std::vector<Silence> silences;  // The longest first.

  // The records of the largest partition, over the mean.
  double skew() const;
};

// Reads all that is whole, and keeps the `top` hottest keys and longest silences.
Stats gather_stats(Conversation& conversation, size_t top);

// Text lists only the `top` largest partitions. JSON is one line, and has them all.
std::string stats_text(const Stats& stats, size_t top);
std::string stats_json(const Stats& stats);

}  // namespace pipes
