// What a tool has to say, on standard error. The process has a log, and each job has one of its own.
#pragma once

#include <functional>
#include <mutex>
#include <set>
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

// In place of a logger: more lines of the record before, which get no heading.
inline constexpr std::string_view kSameRecord;

struct LogRecord {
  Level level;
  std::string_view logger;  // The Hadoop logger that wrappers expect the message from.
  std::string_view message;
  bool is_hazard = false;
};

using LogWriter = std::function<void(const LogRecord&)>;

// Thread-safe.
class Log {
 public:
  // Chooses how records are shown, and returns the earlier choice. Calls to `writer` never overlap. With
  // none, nothing is shown.
  LogWriter set_writer(LogWriter writer);

  void write(const LogRecord& record);

  // Does nothing if this log has had a record on `topic`.
  void write_once(std::string_view topic, const LogRecord& record);

  // The messages of the hazards that it has had.
  std::vector<std::string> hazards() const;

 private:
  mutable std::mutex mutex_;
  LogWriter writer_;
  std::set<std::string, std::less<>> topics_;
  std::vector<std::string> hazards_;
};

// While it lives, this thread writes to `log`. So a reader or a partitioner can warn without knowing its job.
class LogScope {
 public:
  explicit LogScope(Log& log);
  LogScope(const LogScope&) = delete;
  ~LogScope();

 private:
  Log* const outer_;
};

// That of this thread's innermost scope, or else the process's. The functions below use it.
Log& current_log();

inline LogWriter set_log_writer(LogWriter writer) { return current_log().set_writer(std::move(writer)); }

void log(Level level, std::string_view message, std::string_view logger = "mapreduce.Job");

// Warns, once for each `topic`.
void warn(std::string_view topic, std::string_view message);

// The same, for what would fail or lose data on a cluster.
void warn_hazard(std::string_view topic, std::string_view message);

}  // namespace pipes
