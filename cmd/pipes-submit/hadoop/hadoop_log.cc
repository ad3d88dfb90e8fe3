#include "hadoop/hadoop_log.h"

#include <fmt/core.h>

#include <ctime>

#include "base/text.h"
#include "tool/console.h"

namespace pipes {

std::string format_hadoop_log(const LogRecord& record, std::chrono::system_clock::time_point time) {
  const auto ms = std::chrono::duration_cast<std::chrono::milliseconds>(time.time_since_epoch()).count();
  const std::time_t seconds = ms / 1000;
  std::tm local{};
  localtime_r(&seconds, &local);
  const char* level = record.level == Level::kError     ? "ERROR"
                      : record.level == Level::kWarning ? "WARN"
                                                        : "INFO";
  return fmt::format("{}-{:02}-{:02} {:02}:{:02}:{:02},{:03} {} {}: {}\n", local.tm_year + 1900,
                     local.tm_mon + 1, local.tm_mday, local.tm_hour, local.tm_min, local.tm_sec, ms % 1000,
                     level, record.logger, printable(record.message, "\n\t"));
}

void write_hadoop_log(const LogRecord& record) {
  if (record.level == Level::kTaskOutput) return print_task_output(record.message);
  print_to_stderr(format_hadoop_log(record, std::chrono::system_clock::now()));
}

}  // namespace pipes
