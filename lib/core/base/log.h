// The process's one log, on standard error. Any thread may write to it.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace pipes {

enum class Level {
  kInfo,
  kWarning,
  kError,
  kTaskOutput,  // What a task printed on stderr: whole lines, with no heading of ours.
};

struct LogRecord {
  Level level;
  std::string_view logger;  // The Hadoop logger that wrappers expect the message from.
  std::string_view message;
  bool is_hazard = false;
};

using LogWriter = std::function<void(const LogRecord&)>;

// Chooses how records are shown, and returns the earlier choice. Calls to `writer` never overlap. Until there
// is one, nothing is shown.
LogWriter set_log_writer(LogWriter writer);

void log(Level level, std::string_view message, std::string_view logger = "mapreduce.Job");

// Warns, unless this process has already warned about `topic`.
void warn(std::string_view topic, std::string_view message);

// The same, for what would fail or lose data on a cluster.
void warn_hazard(std::string_view topic, std::string_view message);

// The messages that warn_hazard has logged.
std::vector<std::string> hazards();

}  // namespace pipes
