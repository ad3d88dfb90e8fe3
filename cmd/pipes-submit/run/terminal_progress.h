#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string>

#include "base/log.h"
#include "run/request.h"

namespace pipes {

// Shows a job to a person: a bar for each phase, and then a short summary. While it lives they replace
// Hadoop's log lines on standard error. Our own lines, and what tasks print, appear above the bars.
class TerminalProgress {
 public:
  // Whether standard error is a terminal that can redraw, and no wrapper is waiting for Hadoop's lines.
  static bool suits(const Configuration& settings);

  TerminalProgress();
  TerminalProgress(const TerminalProgress&) = delete;
  ~TerminalProgress();

  // This must outlive the result.
  ProgressDisplay display();

  void summarize(const JobResult& result, std::string_view output);

 private:
  using Clock = std::chrono::steady_clock;

  void show(const JobProgress& progress);
  void write_log(const LogRecord& record);
  std::string erase_bars();
  std::string draw_bars();
  std::string bar(Phase phase, size_t columns) const;
  std::string paint(std::string_view text, std::string_view color) const;

  const bool has_color_;
  const Clock::time_point start_ = Clock::now();
  std::mutex mutex_;
  std::optional<JobProgress> progress_;
  std::optional<Clock::time_point> maps_end_;
  Clock::time_point now_;
  size_t drawn_lines_ = 0;
  bool are_bars_final_ = false;
  LogWriter earlier_writer_;
};

}  // namespace pipes
