#include "tool/command.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace pipes {
namespace {

// "--name" of "--name=value", and "-x" of "-xvalue".
std::string_view option_name(std::string_view word) {
  return word.substr(0, word.starts_with("--") ? word.find('=') : 2);
}

}  // namespace

Option& Command::option(std::string names, std::string value_name,
                        std::function<void(const std::string&)> take, std::string help) {
  options_.push_back({std::move(names), std::move(value_name), std::move(help), group_, std::move(take)});
  return options_.back();
}

Option& Command::flag(std::string names, bool& target, std::string help) {
  const auto take = [&target](const std::string&) { target = true; };
  return option(std::move(names), "", take, std::move(help));
}

Option& Command::value(std::string names, std::string value_name, std::string& target, std::string help) {
  const auto take = [&target](const std::string& word) { target = word; };
  return option(std::move(names), std::move(value_name), take, std::move(help));
}

Option& Command::values(std::string names, std::string value_name, Words& target, std::string help) {
  const auto take = [&target](const std::string& word) { target.push_back(word); };
  return option(std::move(names), std::move(value_name), take, std::move(help));
}

Option& Command::number(const std::string& names, std::string value_name, std::optional<int64_t>& target,
                        std::string help) {
  const auto take = [&target, names](const std::string& word) {
    target = parse_integer(word);
    if (!target || *target < 0) {
      throw UsageError("{} takes a whole number, 0 or more, not \"{}\"", split(names, ",").back(), word);
    }
  };
  return option(names, std::move(value_name), take, std::move(help));
}

Option& Command::choice(const std::string& names, std::string value_name,
                        const std::vector<std::string_view>& choices, std::string& target, std::string help) {
  const auto take = [&target, names, choices](const std::string& word) {
    if (std::find(choices.begin(), choices.end(), word) == choices.end()) {
      throw UsageError("{} takes one of {}, not \"{}\"", split(names, ",").back(),
                       join({choices.begin(), choices.end()}, ", "), word);
    }
    target = word;
  };
  Option& added = option(names, std::move(value_name), take, std::move(help));
  added.suggestions = [choices] { return choices; };
  return added;
}

Option& Command::setting(std::string names, std::string value_name, std::string key, std::string help) {
  Command* root = parent_ ? parent_ : this;
  auto take = [root, key = std::move(key)](const std::string& word) {
    root->chosen_settings_.emplace_back(key, word);
  };
  return option(std::move(names), std::move(value_name), std::move(take), std::move(help));
}

Option& Command::setting_flag(std::string names, std::string key, std::string fixed_value, std::string help) {
  Option& added = setting(std::move(names), "", std::move(key), std::move(help));
  added.take = [set = std::move(added.take), fixed = std::move(fixed_value)](const std::string&) {
    set(fixed);
  };
  return added;
}

void Command::positional(std::string name, std::string& target, std::string help, Need need) {
  const auto take = [&target](const std::string& word) { target = word; };
  positionals_.push_back({std::move(name), std::move(help), need, false, take});
}

void Command::positional(std::string name, Words& target, std::string help, Need need) {
  const auto take = [&target](const std::string& word) { target.push_back(word); };
  positionals_.push_back({std::move(name), std::move(help), need, true, take});
}

void Command::rest(std::string name, Words& target, std::string help) {
  const auto take = [&target](const std::string& word) { target.push_back(word); };
  rest_ = {std::move(name), std::move(help), Need::kOptional, true, take};
}

Command& Command::subcommand(std::string name, std::string summary, Action action) {
  Command& added = *subcommands_.emplace_back(std::make_unique<Command>(std::move(name), std::move(summary)));
  added.parent_ = this;
  added.action_ = std::move(action);
  return added;
}

const Option* Command::find_option(std::string_view word) const {
  const std::string_view name = option_name(word);
  for (const Option& option : options_) {
    if (!option.take) continue;
    const std::string_view names = option.names;
    const size_t comma = names.find(',');
    if (name == names.substr(0, comma) || name == names.substr(comma + 1)) return &option;
  }
  return parent_ ? parent_->find_option(word) : nullptr;
}

size_t Command::option_width(std::string_view word) const {
  const Option* option = find_option(word);
  if (!option) return 0;
  const bool is_bare = option_name(word) == word;
  if (option->value_name.empty()) return is_bare || word.starts_with("--") ? 1 : 0;
  return is_bare ? 2 : 1;
}

std::vector<const Option*> Command::all_options() const {
  std::vector<const Option*> all;
  for (const Command* command = this; command; command = command->parent_) {
    for (const Option& option : command->options_) all.push_back(&option);
  }
  return all;
}

std::vector<std::string_view> Command::all_option_names() const {
  std::vector<std::string_view> names;
  for (const Option* option : all_options()) {
    for (const std::string_view name : split(option->names, ",")) names.push_back(name);
  }
  return names;
}

void Command::take_positionals(const Words& words) const {
  auto word = words.begin();
  for (const Positional& positional : positionals_) {
    if (word == words.end() && positional.need == Need::kRequired) {
      throw UsageError("expected {}; usage: {} {}", positional.name, full_name(), usage_words());
    }
    while (word != words.end()) {
      positional.take(*word++);
      if (!positional.repeats) break;
    }
  }
  if (word != words.end()) {
    throw UsageError("unexpected argument {}; usage: {} {}", shell_quote(*word), full_name(), usage_words());
  }
}

std::string did_you_mean(std::string_view word, const std::vector<std::string_view>& candidates) {
  const auto name = nearest(word, candidates);
  return name ? "; did you mean " + *name + "?" : "";
}

}  // namespace pipes
