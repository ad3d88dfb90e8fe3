// For tests of what settings do, and of what is said about them.
#pragma once

#include "base/log.h"
#include "conf/configuration.h"
#include "support/support.h"

namespace pipes::test {

inline Configuration settings(const Pairs& pairs) {
  Configuration conf;
  for (const auto& [key, value] : pairs) conf.set(key, value);
  return conf;
}

// What `action` logs, a line each. A process warns of a topic once, so only one test may provoke each.
inline std::string log_of(const std::function<void()>& action) {
  std::string lines;
  set_log_writer([&](const LogRecord& record) { lines.append(record.message) += '\n'; });
  const std::string error = error_of(action);
  set_log_writer(nullptr);
  CHECK(error == "no error");
  return lines;
}

}  // namespace pipes::test
