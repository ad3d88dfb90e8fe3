// "Counters: N" and the table under it, in Hadoop's order, with no final line end.
#pragma once

#include <functional>
#include <string_view>

#include "base/counters.h"

namespace pipes {

// In pieces, since it may have megabytes. Each but the first starts with a line end.
void write_counter_table(const Counters& counters, const std::function<void(std::string_view)>& write);

void log_counter_table(const Counters& counters);

}  // namespace pipes
