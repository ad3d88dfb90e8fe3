// A CLI::App as text, for people and for the completions.
#pragma once

#include "tool/options.h"

namespace pipes {

// The heading of the options that every tool has.
inline constexpr const char* kCommonGroup = "Every tool";

inline const CLI::App& root_of(const CLI::App& command) {
  return command.get_parent() ? *command.get_parent() : command;
}

inline std::string full_name(const CLI::App& command) {
  return (command.get_parent() ? root_of(command).get_name() + " " : "") + command.get_name();
}

OptionRow row_of(const CLI::Option& option);

// The options of `command` itself, and then `more`.
std::vector<OptionRow> rows_of(const CLI::App& command, const std::vector<OptionRow>& more);

// What `--option-table` prints. Fields are cut by tabs, and COMMAND is empty for the tool:
//   command COMMAND SUMMARY
//   option  COMMAND NAMES VALUE-NAME HELP SUGGESTIONS
std::string option_table(const CLI::App& command, const std::vector<OptionRow>& emulated = {});

// Gives `command` CLI11's page, led by the examples and ended by the common options.
using RowSource = std::function<std::vector<OptionRow>()>;
void set_help_page(CLI::App& command, const Synopsis& synopsis, RowSource emulated_flags);

}  // namespace pipes
