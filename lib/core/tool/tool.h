// What every main shares: the common options, the settings, the log, and errors as text and a status.
//
//   pipes::Tool tool("pipes-split", "Cut input files into splits, as Hadoop would");
//   tool.example("pipes-split books | pipes-child --mapper ./map.py");
//   tool.positional("PATH", paths, "Files, folders or globs");
//   return tool.run(argc, argv, [&](pipes::Invocation& call) { ...; return 0; });
#pragma once

#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "base/log.h"
#include "tool/command.h"

namespace pipes {

class File;

// Another program's command line that shares the words with our options: Hadoop's, in pipes-submit.
class Dialect {
 public:
  virtual ~Dialect() = default;

  // Takes its own words, and returns those that are options of `ours`.
  virtual Words take(const Words& words, const Command& ours) = 0;
  // Applies what it took. That comes after --conf and -D, and before Command::setting options.
  virtual void apply(Configuration& settings) = 0;
  virtual void write_log(const LogRecord& record) = 0;
  // Tells the user of a failure, and returns the exit status.
  virtual int report(const std::exception& error) = 0;
};

class Tool : public Command {
 public:
  Tool(std::string name, std::string summary);

  // `dialect` must outlive run().
  void speak(Dialect& dialect) { dialect_ = &dialect; }

  // Makes a `Verb`, whose constructor declares a subcommand, and keeps it.
  template <typename Verb>
  void add() {
    verbs_.push_back(std::make_shared<Verb>(*this));
  }

  // Parses, and calls the chosen subcommand's action, or else `action`. Returns the exit status: the
  // action's, or 2 after UsageError, 0 after OutputClosed and 1 after any other exception.
  //
  // Before that it ignores SIGPIPE and SIGXFSZ, opens descriptors 0 to 2 if they are closed, and sets the
  // log's writer. It starts no thread, so an action may fork.
  int run(int argc, const char* const* argv, const Action& action = {});

  // The part of run() that leaves the process as it is, and throws.
  int dispatch(Words words, const Action& action = {});

 private:
  const Command& take_subcommand(Words& words) const;
  void resolve_settings();
  void write_log(const LogRecord& record) const;

  Dialect* dialect_ = nullptr;
  std::vector<std::shared_ptr<void>> verbs_;
  Invocation invocation_;
  Words conf_files_;
  Words definitions_;
};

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
