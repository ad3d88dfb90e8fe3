#include "tool/tool.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <csignal>
#include <new>

#include "base/error.h"
#include "base/text.h"
#include "conf/keys.h"
#include "conf/settings_file.h"
#include "os/file.h"

namespace pipes {
namespace {

// The position of the first word that is no option's value and that `matches`, before any "--".
template <typename Predicate>
size_t find_word(const Words& words, const Command& command, Predicate matches) {
  for (size_t at = 0; at < words.size() && words[at] != "--";
       at += command.option_width(words[at]) == 2 ? 2 : 1) {
    if (matches(words[at])) return at;
  }
  return words.size();
}

std::vector<std::string_view> settable_keys() {
  std::vector<std::string_view> names;
  for (const Key* key : known_keys()) {
    if (key->support == KeySupport::kSupported && key->name.find('*') == std::string_view::npos)
      names.push_back(key->name);
  }
  return names;
}

}  // namespace

Tool::Tool(std::string name, std::string summary) : Command(std::move(name), std::move(summary)) {
  const auto handled_by_dispatch = [](const std::string&) {};
  group(std::string(kCommonGroup));
  values("-D", "KEY=VALUE", definitions_, "Set one of Hadoop's keys, or one of ours (pipes.*)").suggestions =
      settable_keys;
  values("--conf", "FILE", conf_files_, "Read settings from a Hadoop XML file");
  value("--job", "DIR", invocation_.job_folder, "Start from the settings of a job folder");
  flag("--quiet", invocation_.quiet, "Log only warnings and errors");
  option("-h,--help", "", handled_by_dispatch, "Print this page");
  option("--version", "", handled_by_dispatch, "Print the version");
  group("Options");
}

int Tool::run(int argc, const char* const* argv, const Action& action) {
  prepare_process();
  set_log_writer([this](const LogRecord& record) { write_log(record); });
  const auto fail = [&](const std::exception& error, int status) {
    if (dialect_) return dialect_->report(error);
    print_error(name_, error.what());
    return status;
  };
  int status = 0;
  try {
    status = dispatch({argv + 1, argv + argc}, action);
  } catch (const OutputClosed&) {
    status = 0;
  } catch (const UsageError& error) {
    status = fail(error, 2);
  } catch (const std::bad_alloc&) {
    status = fail(Error("out of memory"), 1);
  } catch (const std::exception& error) {
    status = fail(error, 1);
  }
  set_log_writer({});
  return status;
}

int Tool::dispatch(Words words, const Action& action) {
  if (words == Words{"--option-table"}) {
    print(table());
    return 0;
  }
  if (dialect_) words = dialect_->take(words, *this);
  const Command& command = take_subcommand(words);
  const size_t request = find_word(words, command, [](const std::string& word) {
    return word == "-h" || word == "--help" || word == "--version";
  });
  if (request < words.size()) {
    print(words[request] == "--version" ? name_ + " " PIPES_VERSION "\n" : command.help());
    return 0;
  }
  command.parse(words);
  const Action& chosen = command.action_ ? command.action_ : action;
  if (!chosen) throw UsageError("expected a command; see {} --help", name_);
  resolve_settings();
  return chosen(invocation_);
}

const Command& Tool::take_subcommand(Words& words) const {
  if (subcommands_.empty()) return *this;
  const size_t at = find_word(words, *this, [&](const std::string& word) { return option_width(word) == 0; });
  if (at == words.size() || words[at].starts_with('-')) return *this;
  std::vector<std::string_view> names;
  for (const auto& command : subcommands_) {
    if (command->name_ == words[at]) {
      words.erase(words.begin() + static_cast<ptrdiff_t>(at));
      return *command;
    }
    names.push_back(command->name_);
  }
  const std::string hint = did_you_mean(words[at], names);
  throw UsageError("unknown command {}{}", shell_quote(words[at]),
                   hint.empty() ? "; expected one of " + join({names.begin(), names.end()}, ", ") : hint);
}

void Tool::resolve_settings() {
  Configuration& settings = invocation_.settings;
  if (invocation_.job_folder.empty()) {
    settings.load_site_files();
  } else {
    settings = load_job_settings(invocation_.job_folder);
  }
  for (const std::string& path : conf_files_) settings.load_xml(path);
  for (const std::string_view definition : definitions_) {
    const size_t equals = definition.find('=');
    if (equals == 0 || equals == std::string_view::npos) {
      throw UsageError("-D takes KEY=VALUE, not {}", shell_quote(definition));
    }
    settings.set(definition.substr(0, equals), definition.substr(equals + 1));
  }
  if (dialect_) dialect_->apply(settings);
  for (const auto& [key, value] : chosen_settings_) settings.set(key, value);
}

void Tool::write_log(const LogRecord& record) const {
  if (invocation_.quiet && (record.level == Level::kInfo || record.level == Level::kTaskOutput)) return;
  if (dialect_) return dialect_->write_log(record);
  if (record.level == Level::kTaskOutput) return print_task_output(record.message);
  print_error(name_, fmt::format("{}{}", record.level == Level::kWarning ? "warning: " : "", record.message));
}

void prepare_process() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Blocks and pipe buffers come and go all the time, and would otherwise be faulted in afresh each time.
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
  // A stand-in for standard output is read-only, so that a result written there fails and is not lost unseen.
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", fd == STDERR_FILENO ? O_WRONLY : O_RDONLY);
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
