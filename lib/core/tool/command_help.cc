// A Command's table as text, for people and for the completions.
#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "tool/command.h"

namespace pipes {
namespace {

constexpr size_t kHelpColumn = 27;
constexpr size_t kPageWidth = 100;

std::string help_row(std::string_view term, std::string_view help) {
  std::string text;
  std::string line = fmt::format("  {} ", term);
  const auto end_line = [&] {
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
    line.clear();
  };
  if (line.size() > kHelpColumn) end_line();
  for (const std::string_view word : split(help, " ")) {
    if (line.size() > kHelpColumn && line.size() + 1 + word.size() > kPageWidth) end_line();
    line.resize(std::max(line.size(), kHelpColumn), ' ');
    line += fmt::format(" {}", word);
  }
  end_line();
  return text;
}

std::string option_term(const Option& option) {
  const auto names = split(option.names, ",");
  return join({names.begin(), names.end()}, ", ") + " " + option.value_name;
}

std::string grouped_rows(const std::vector<const Option*>& options) {
  std::vector<std::string_view> groups;
  for (const Option* option : options) {
    if (option->group == kCommonGroup || std::count(groups.begin(), groups.end(), option->group)) continue;
    groups.push_back(option->group);
  }
  groups.push_back(kCommonGroup);
  std::string text;
  for (const std::string_view group : groups) {
    std::string rows;
    for (const Option* option : options) {
      if (option->group == group && !option->help.empty())
        rows += help_row(option_term(*option), option->help);
    }
    if (!rows.empty()) text += fmt::format("\n{}:\n{}", group, rows);
  }
  return text;
}

}  // namespace

std::string Command::usage_words() const {
  if (!usage_.empty()) return usage_;
  std::string text = subcommands_.empty() ? "[OPTION]..." : "COMMAND [OPTION]...";
  for (const Positional& positional : positionals_) {
    text += positional.need == Need::kRequired ? " " + positional.name : " [" + positional.name + "]";
    if (positional.repeats) text += "...";
  }
  if (rest_) text += " [-- " + rest_->name + "...]";
  return text;
}

std::string Command::help() const {
  std::string text = fmt::format("{}: {}\n\n", full_name(), summary_);
  for (const std::string& example : examples_) text += fmt::format("  {}\n", example);
  text += fmt::format("{}Usage: {} {}\n", examples_.empty() ? "" : "\n", full_name(), usage_words());
  for (const Positional& positional : positionals_) text += help_row(positional.name, positional.help);
  if (rest_) text += help_row("-- " + rest_->name, rest_->help);
  if (!subcommands_.empty()) text += "\nCommands:\n";
  for (const auto& command : subcommands_) text += help_row(command->name_, command->summary_);
  text += grouped_rows(all_options());
  return text + fmt::format("\nThe manual: man {}\n", parent_ ? parent_->name_ : name_);
}

std::string Command::table() const {
  const std::string owner = parent_ ? name_ : "";
  std::string text = fmt::format("command\t{}\t{}\n", owner, summary_);
  for (const Option& option : options_) {
    const auto suggestions = option.suggestions ? option.suggestions() : std::vector<std::string_view>();
    text += fmt::format("option\t{}\t{}\t{}\t{}\t{}\n", owner, option.names, option.value_name, option.help,
                        join({suggestions.begin(), suggestions.end()}, " "));
  }
  for (const auto& command : subcommands_) text += command->table();
  return text;
}

}  // namespace pipes
