#include "base/log.h"

#include <utility>

namespace pipes {
namespace {

constexpr std::string_view kOurLogger = "pipes.Toolkit";

thread_local Log* scoped_log = nullptr;

}  // namespace

LogWriter Log::set_writer(LogWriter writer) {
  const std::lock_guard lock(mutex_);
  return std::exchange(writer_, std::move(writer));
}

void Log::write(const LogRecord& record) {
  const std::lock_guard lock(mutex_);
  if (writer_) writer_(record);
}

void Log::write_once(std::string_view topic, const LogRecord& record) {
  const std::lock_guard lock(mutex_);
  if (!topics_.emplace(topic).second) return;
  if (record.is_hazard) hazards_.emplace_back(record.message);
  if (writer_) writer_(record);
}

std::vector<std::string> Log::hazards() const {
  const std::lock_guard lock(mutex_);
  return hazards_;
}

LogScope::LogScope(Log& log) : outer_(std::exchange(scoped_log, &log)) {}

LogScope::~LogScope() { scoped_log = outer_; }

Log& current_log() {
  static Log of_process;
  return scoped_log != nullptr ? *scoped_log : of_process;
}

void log(Level level, std::string_view message, std::string_view logger) {
  current_log().write({level, logger, message});
}

void warn(std::string_view topic, std::string_view message) {
  current_log().write_once(topic, {Level::kWarning, kOurLogger, message});
}

void warn_hazard(std::string_view topic, std::string_view message) {
  current_log().write_once(topic, {Level::kWarning, kOurLogger, message, true});
}

}  // namespace pipes
