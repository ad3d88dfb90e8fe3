#include "base/log.h"

#include <mutex>
#include <set>
#include <utility>

namespace pipes {
namespace {

struct Log {
  std::mutex mutex;
  LogWriter writer;
  std::set<std::string, std::less<>> topics;
  std::vector<std::string> hazards;
};

Log& the_log() {
  static Log instance;
  return instance;
}

void warn_once(std::string_view topic, std::string_view message, bool is_hazard) {
  Log& state = the_log();
  const std::lock_guard lock(state.mutex);
  if (!state.topics.emplace(topic).second) return;
  if (is_hazard) state.hazards.emplace_back(message);
  if (state.writer) state.writer({Level::kWarning, "pipes.Toolkit", message, is_hazard});
}

}  // namespace

LogWriter set_log_writer(LogWriter writer) {
  const std::lock_guard lock(the_log().mutex);
  return std::exchange(the_log().writer, std::move(writer));
}

void log(Level level, std::string_view message, std::string_view logger) {
  const std::lock_guard lock(the_log().mutex);
  if (the_log().writer) the_log().writer({level, logger, message});
}

void warn(std::string_view topic, std::string_view message) { warn_once(topic, message, false); }

void warn_hazard(std::string_view topic, std::string_view message) { warn_once(topic, message, true); }

std::vector<std::string> hazards() {
  const std::lock_guard lock(the_log().mutex);
  return the_log().hazards;
}

}  // namespace pipes
