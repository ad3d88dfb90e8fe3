// The table of a tool's or a subcommand's options. It drives parsing, --help and the completions.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "conf/configuration.h"

namespace pipes {

using Words = std::vector<std::string>;

// What every action is given.
struct Invocation {
  // Weakest first: the settings of --job, or else the site files; --conf; -D; Command::setting options.
  Configuration settings;
  std::string job_folder;  // Empty without --job.
  bool quiet = false;
};

// Returns the exit status.
using Action = std::function<int(Invocation&)>;

struct Option {
  std::string names;       // "--output", or "-o,--output".
  std::string value_name;  // Empty for a flag.
  std::string help;
  std::string group;
  // Called for each use. Empty if a Dialect takes the option, which is then listed only to be shown.
  std::function<void(const std::string& value)> take;
  // What shells offer as its value.
  std::function<std::vector<std::string_view>()> suggestions;
};

// Variables given to these calls must outlive the parse. Of a repeated single value, the last counts.
class Command {
 public:
  enum class Need { kRequired, kOptional };

  struct Positional {
    std::string name;
    std::string help;
    Need need;
    bool repeats;
    std::function<void(const std::string&)> take;
  };

  Command(std::string name, std::string summary) : name_(std::move(name)), summary_(std::move(summary)) {}
  Command(const Command&) = delete;

  // Whole command lines. --help leads with them.
  void example(std::string text) { examples_.push_back(std::move(text)); }
  // Replaces the words after the name in the usage line, which are otherwise made from the table.
  void usage(std::string words) { usage_ = std::move(words); }
  // The heading in --help of the options declared from here on.
  void group(std::string title) { group_ = std::move(title); }

  Option& option(std::string names, std::string value_name, std::function<void(const std::string&)> take,
                 std::string help);
  Option& flag(std::string names, bool& target, std::string help);
  Option& value(std::string names, std::string value_name, std::string& target, std::string help);
  Option& values(std::string names, std::string value_name, Words& target, std::string help);
  // A whole number that is not negative.
  Option& number(const std::string& names, std::string value_name, std::optional<int64_t>& target,
                 std::string help);
  // `choices` are string literals.
  Option& choice(const std::string& names, std::string value_name,
                 const std::vector<std::string_view>& choices, std::string& target, std::string help);

  // Another spelling of `-D key=VALUE`, and of `-D key=fixed_value`.
  Option& setting(std::string names, std::string value_name, std::string key, std::string help);
  Option& setting_flag(std::string names, std::string key, std::string fixed_value, std::string help);

  // Only the last positional may be a list.
  void positional(std::string name, std::string& target, std::string help, Need need = Need::kRequired);
  void positional(std::string name, Words& target, std::string help, Need need = Need::kRequired);
  // The words after "--", which are otherwise positionals.
  void rest(std::string name, Words& target, std::string help);

  // A subcommand also takes the options of its parent.
  Command& subcommand(std::string name, std::string summary, Action action);

  // Looks "--name", "--name=value", "-x" or "-xvalue" up here and in the parent.
  const Option* find_option(std::string_view word) const;
  // How many words the option that starts at `word` takes up: 1 or 2, or 0 if it is none of ours.
  size_t option_width(std::string_view word) const;
  // This command's, and then the parent's.
  std::vector<const Option*> all_options() const;
  std::vector<std::string_view> all_option_names() const;

  // Hands `words` to the options and positionals. Throws UsageError.
  void parse(const Words& words) const;

  std::string help() const;
  // What `--option-table` prints for the completions. Fields are cut by tabs, and COMMAND is empty for the
  // tool:
  //   command COMMAND SUMMARY
  //   option  COMMAND NAMES VALUE-NAME HELP SUGGESTIONS
  std::string table() const;

 private:
  friend class Tool;

  std::string full_name() const { return parent_ ? parent_->name_ + " " + name_ : name_; }
  std::string usage_words() const;
  void take_positionals(const Words& words) const;

  std::string name_;
  std::string summary_;
  std::string usage_;
  std::string group_ = "Options";
  Words examples_;
  std::deque<Option> options_;
  std::vector<Positional> positionals_;
  std::optional<Positional> rest_;
  std::vector<std::unique_ptr<Command>> subcommands_;
  Command* parent_ = nullptr;
  Action action_;
  std::vector<std::pair<std::string, std::string>> chosen_settings_;
};

// The heading of the options that every tool has. It comes last in --help.
inline constexpr std::string_view kCommonGroup = "Every tool";

// "; did you mean NAME?", or nothing if no candidate is close.
std::string did_you_mean(std::string_view word, const std::vector<std::string_view>& candidates);

}  // namespace pipes
