#pragma once

#include <span>

#include "conf/key.h"

namespace pipes {

// The keys that are refused or have no effect, and that no code names.
std::span<const Key> other_keys();

}  // namespace pipes
