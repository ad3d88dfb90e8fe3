#include "tool/console.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <csignal>

#include "base/error.h"
#include "base/text.h"
#include "os/file.h"

namespace pipes {

void prepare_process() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Blocks and pipe buffers come and go all the time, and would otherwise be faulted in afresh each time.
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
  // What holds the place of a closed stream fails every read and write, even if it is opened as /dev/stdin.
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) >= 0 || (fd != STDERR_FILENO && open("/proc/self", O_PATH | O_NOFOLLOW) >= 0))
      continue;
    open("/dev/null", fd == STDOUT_FILENO ? O_RDONLY : O_WRONLY);
  }
}

void print(std::string_view text) { File::create("-").write(text); }

void print_to_stderr(std::string_view text) {
  while (!text.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(write(STDERR_FILENO, text.data(), text.size()));
    if (size < 0) return;
    text.remove_prefix(static_cast<size_t>(size));
  }
}

void print_error(std::string_view tool, std::string_view message) {
  print_to_stderr(fmt::format("{}: {}\n", tool, printable(message, "\n\t")));
}

void print_task_output(std::string_view lines) {
  if (lines.empty()) return;
  std::string text = isatty(STDERR_FILENO) ? printable(lines, "\n\t") : std::string(lines);
  if (!text.ends_with('\n')) text += '\n';
  print_to_stderr(text);
}

void refuse_terminal_input(const File& file, std::string_view expected) {
  if (file.is_terminal()) throw UsageError("{} is a terminal; expected {}", file.name(), expected);
}

void refuse_terminal_output(const File& file, std::string_view advice) {
  if (file.is_terminal()) throw UsageError("will not write binary data to a terminal; {}", advice);
}

}  // namespace pipes
