// A tool's standard streams.
#pragma once

#include <string_view>

namespace pipes {

class File;

// Ignores SIGPIPE and SIGXFSZ, and opens descriptors 0 to 2 if they are closed.
void prepare_process();

// One write to standard output. Throws as File::write does.
void print(std::string_view text);

// One write to standard error. A failure is dropped, having nowhere to go.
void print_to_stderr(std::string_view text);

// `tool: message` on standard error, made safe for a terminal.
void print_error(std::string_view tool, std::string_view message);

// What a task printed, on standard error with a final newline. It is escaped only on a terminal.
void print_task_output(std::string_view lines);

// These throw UsageError if `file` is a terminal. `expected` is like "a record stream from pipes-child",
// and `advice` like "pipe it to pipes-inspect cat, or give --text".
void refuse_terminal_input(const File& file, std::string_view expected);
void refuse_terminal_output(const File& file, std::string_view advice);

}  // namespace pipes
