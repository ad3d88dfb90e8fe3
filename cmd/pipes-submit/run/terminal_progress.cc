#include "run/terminal_progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/text.h"
#include "storage/storage.h"
#include "tool/tool.h"

namespace pipes {
namespace {

constexpr std::string_view kGreen = "32";
constexpr std::string_view kRed = "31";
constexpr std::string_view kYellow = "33";
constexpr size_t kShownCounters = 12;

std::string_view variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

// "950 ", "12.3 k", "4.0 M".
std::string scaled(double amount) {
  if (amount < 999.5) return fmt::format("{:.0f} ", amount);
  std::string_view prefixes = "kMGTPE";
  for (amount /= 1000; amount >= 999.95 && prefixes.size() > 1; amount /= 1000) prefixes.remove_prefix(1);
  return fmt::format("{:.1f} {}", amount, prefixes[0]);
}

std::string duration_text(double seconds) {
  return describe_duration(std::llround(std::min(seconds, 1e9) * 1000));
}

double seconds_in(std::chrono::steady_clock::duration duration) {
  return std::chrono::duration<double>(duration).count();
}

bool has_ended(const PhaseProgress& phase) { return phase.ended_tasks >= phase.tasks; }

std::string programs_counters(const Counters& counters) {
  std::string text;
  size_t count = 0;
  counters.for_each([&](CounterName own, int64_t value) {
    const auto [group, name] = own;
    if (group == counter::kJob || group == counter::kFramework || group == counter::kBytesRead.group ||
        group == counter::kBytesWritten.group)
      return;
    if (++count <= kShownCounters) text += fmt::format("  {}:{}={}\n", excerpt(group), excerpt(name), value);
  });
  if (count > kShownCounters)
    text +=
        fmt::format("  and {}; --summary has them all\n", count_of(count - kShownCounters, "more counter"));
  return text;
}

}  // namespace

bool TerminalProgress::suits(const Configuration& settings) {
  return isatty(STDERR_FILENO) == 1 && variable("TERM") != "dumb" && !is_stand_in(settings);
}

TerminalProgress::TerminalProgress()
    : has_color_(variable("NO_COLOR").empty()),
      earlier_writer_(set_log_writer([this](const LogRecord& record) { write_log(record); })) {}

TerminalProgress::~TerminalProgress() { set_log_writer(std::move(earlier_writer_)); }

ProgressDisplay TerminalProgress::display() {
  return {[this](const JobProgress& progress) { show(progress); }, std::chrono::milliseconds(100)};
}

// The bars are left alone once the tasks have ended, since the job's output may follow them.
void TerminalProgress::show(const JobProgress& progress) {
  const std::lock_guard lock(mutex_);
  if (are_bars_final_) return;
  progress_ = progress;
  now_ = Clock::now();
  if (!maps_end_ && has_ended(progress.map)) maps_end_ = now_;
  const std::string erasure = erase_bars();
  print_to_stderr(erasure + draw_bars());
  are_bars_final_ = progress.is_last || (has_ended(progress.map) && has_ended(progress.reduce));
  if (are_bars_final_) drawn_lines_ = 0;
}

void TerminalProgress::write_log(const LogRecord& record) {
  if (record.level == Level::kInfo && !record.logger.starts_with("pipes.")) return;
  std::string text = printable(record.message, "\n\t");
  if (record.level == Level::kWarning) text = fmt::format("{} {}", paint("warning:", kYellow), text);
  if (record.level == Level::kError) text = fmt::format("{} {}", paint("error:", kRed), text);
  if (!text.ends_with('\n')) text += '\n';
  const std::lock_guard lock(mutex_);
  text = erase_bars() + text;
  print_to_stderr(text + draw_bars());
}

std::string TerminalProgress::erase_bars() {
  const size_t lines = std::exchange(drawn_lines_, 0);
  return lines == 0 ? "" : fmt::format("\r\x1b[{}A\x1b[J", lines);
}

std::string TerminalProgress::draw_bars() {
  if (!progress_ || are_bars_final_) return "";
  const size_t columns = terminal_columns() - 1;  // A line that wraps could not be erased.
  drawn_lines_ = progress_->reduce.tasks > 0 ? 2 : 1;
  return bar(Phase::kMap, columns) + (drawn_lines_ > 1 ? bar(Phase::kReduce, columns) : "");
}

std::string TerminalProgress::bar(Phase phase, size_t columns) const {
  const bool is_map = phase == Phase::kMap;
  const PhaseProgress& progress = is_map ? progress_->map : progress_->reduce;
  const Clock::time_point maps_end = maps_end_.value_or(now_);
  const double seconds = seconds_in(is_map ? maps_end - start_ : now_ - maps_end);
  const auto done = static_cast<double>(std::min(progress.input_done, progress.input));
  const int percent = has_ended(progress) ? 100 : progress.percent();

  std::string figures = fmt::format(" {:3}%  {}/{}", percent, progress.ended_tasks, progress.tasks);
  if (done > 0 && seconds > 0) {
    figures += fmt::format("  {}{}/s", scaled(done / seconds), is_map ? "B" : "rec");
    const double left = (static_cast<double>(progress.input) - done) * seconds / done;
    if (!has_ended(progress) && !progress_->is_last && left > 0)
      figures += fmt::format("  {} left", duration_text(left));
  }
  if (has_ended(progress)) figures += "  in " + duration_text(seconds);

  constexpr size_t kLabelColumns = 9;
  constexpr size_t kFiguresColumns = 48;
  const size_t width =
      std::clamp<size_t>(columns - std::min(columns, kLabelColumns + kFiguresColumns), 5, 40);
  if (columns < kLabelColumns + width)
    return fmt::format("{} {}%", name_of(phase), percent).substr(0, columns) + "\n";
  const size_t filled = width * percent / 100;
  return fmt::format("{:<6} [{}{}]{}\n", name_of(phase), paint(std::string(filled, '#'), kGreen),
                     std::string(width - filled, '.'), figures.substr(0, columns - kLabelColumns - width));
}

void TerminalProgress::summarize(const JobResult& result, std::string_view output) {
  const std::string time = duration_text(seconds_in(Clock::now() - start_));
  std::string text;
  if (result.succeeded) {
    const Counters& counters = result.counters;
    const int64_t mapped = counters.find(counter::kMapOutputRecords).value_or(0);
    text = fmt::format("{} in {}: {} in, {} out{}\n{}", paint("Succeeded", kGreen), time,
                       count_of(counters.find(counter::kMapInputRecords).value_or(0), "record"),
                       counters.find(counter::kReduceOutputRecords).value_or(mapped),
                       output == "-" ? "" : " to " + printable(output), programs_counters(counters));
    if (!result.failures.empty()) {
      const AttemptState& first = result.failures.front();
      text +=
          fmt::format("  {} failed on the way, first {}: {}\n", count_of(result.failures.size(), "attempt"),
                      first.task_name(), excerpt(first.failure.summary));
    }
  } else {
    text = fmt::format("{} after {}\n", paint("Failed", kRed), time);
  }
  if (!result.job_folder.empty())
    text += fmt::format("  The job folder is {}\n", printable(result.job_folder));
  print_to_stderr(text);
}

std::string TerminalProgress::paint(std::string_view text, std::string_view color) const {
  return has_color_ && !text.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", color, text) : std::string(text);
}

}  // namespace pipes
