// The keys that we know, and what becomes of each. pipes-compatibility(7) lists the same rows.
#pragma once

#include <span>
#include <string_view>

#include "conf/configuration.h"

namespace pipes {

enum class KeySupport {
  kSupported,
  kProvided,  // Set for the tasks to read.
  kNoEffect,
  kRefused,  // Unless it has its default value.
};

struct KnownKey {
  KeySupport support;
  std::string_view name;           // A current name. Each * stands for any text.
  std::string_view meaning = "";   // Of a refused key, the reason.
  std::string_view fallback = "";  // The default, in words if need be.
};

std::span<const KnownKey> known_keys();

// The first row that matches a key's old or current name; null for a user's own key.
const KnownKey* find_known_key(std::string_view key);

// Throws UsageError for a refused key. Warns of each unknown key that looks like a misspelling of a known
// one.
void check_keys(const Configuration& conf);

}  // namespace pipes
