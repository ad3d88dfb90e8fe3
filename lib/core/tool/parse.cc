// Makes CLI11 take words as getopt would, and puts its errors in our words.
//
// Left to itself, CLI11 unpacks "[a,b]" and drops "[]" in a list, gives "--name=" the next word, accepts
// "--flag=true", reads "-help" as "-h -elp" and "-5" as a positional, and leaves a subcommand at "++" or
// "--". So values get a mask, a byte that no argument can hold, and lose it before they are validated.
#include "base/error.h"
#include "base/text.h"
#include "tool/help_page.h"

namespace pipes {
namespace {

constexpr char kMask = '\0';
// Put before a word with a dash that is no option, so that CLI11 leaves it over, whole.
constexpr std::string_view kUnknownOption = "--?";

// "--name" of "--name=value", and "-x" of "-xvalue".
std::string option_name(const std::string& word) {
  return word.substr(0, word.starts_with("--") ? word.find('=') : 2);
}

// Looks in `command` and in its parent.
const CLI::Option* find_option(const CLI::App& command, const std::string& word) {
  if (!word.starts_with('-')) return nullptr;
  const std::string name = option_name(word);
  const CLI::Option* option = command.get_option_no_throw(name);
  return option ? option : root_of(command).get_option_no_throw(name);
}

size_t option_width_in(const CLI::App& command, const std::string& word) {
  const CLI::Option* option = find_option(command, word);
  if (!option) return 0;
  const bool is_bare = option_name(word) == word;
  if (option->get_expected_max() == 0) return is_bare || word.starts_with("--") ? 1 : 0;
  return is_bare ? 2 : 1;
}

std::string did_you_mean(std::string_view word, const std::vector<std::string_view>& candidates) {
  const auto name = nearest(word, candidates);
  return name ? "; did you mean " + *name + "?" : "";
}

std::string option_hint_in(const CLI::App& command, std::vector<OptionRow> rows, std::string_view name) {
  for (const CLI::App* app = &command; app; app = app->get_parent()) rows = rows_of(*app, rows);
  std::vector<std::string_view> names;
  for (const OptionRow& row : rows) std::ranges::copy(split(row.names, ","), std::back_inserter(names));
  return did_you_mean(name, names);
}

CLI::App& find_subcommand(CLI::App& tool, const std::string& word) {
  Words names;
  for (CLI::App* command : tool.get_subcommands({})) {
    if (command->get_name() == word) return *command;
    names.push_back(command->get_name());
  }
  const std::string hint = did_you_mean(word, {names.begin(), names.end()});
  throw UsageError("unknown command {}{}", shell_quote(word),
                   hint.empty() ? "; expected one of " + join(names, ", ") : hint);
}

struct MaskedLine {
  CLI::App* command;  // The subcommand that it names, or else the tool.
  Words words;
  Words trailing;  // What follows "--".
};

MaskedLine mask_line(CLI::App& tool, const Words& words) {
  MaskedLine line{&tool};
  bool awaits_subcommand = !tool.get_subcommands({}).empty();
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--") return {line.command, line.words, {word + 1, words.end()}};
    if (const size_t width = option_width_in(*line.command, *word)) {
      line.words.push_back(option_name(*word) == *word ? *word : *word + kMask);
      if (width == 2 && word + 1 != words.end()) line.words.push_back(*++word + kMask);
    } else if (word->size() > 1 && word->starts_with('-')) {
      line.words.push_back(std::string(kUnknownOption) + *word);
      awaits_subcommand = false;
    } else if (std::exchange(awaits_subcommand, false)) {
      line.command = &find_subcommand(tool, *word);
      line.words.push_back(*word);
    } else {
      line.words.push_back(kMask + *word);
    }
  }
  return line;
}

void unmask_values(CLI::App& command) {
  for (CLI::Option* option : command.get_options()) {
    if (option->nonpositional()) option->allow_extra_args(false);  // A list takes one word for each use.
    option->transform([option](std::string value) {
      if (std::erase(value, kMask) > 0 && option->get_expected_max() == 0)
        throw UsageError("{} takes no value", option->get_name());
      return value;
    });
  }
}

// What is wrong with `line`, on which CLI11 threw `error`.
std::string explain(const CLI::ParseError& error, const MaskedLine& line) {
  const CLI::App& command = *line.command;
  const Words extras = root_of(command).remaining(true);
  for (const std::string& word : extras) {
    if (!word.starts_with(kUnknownOption)) continue;
    const std::string name = word.substr(0, word.find('=')).substr(kUnknownOption.size());
    const std::string hint = option_hint_in(command, {}, name);
    return "unknown option " + name + (hint.empty() ? "; see " + full_name(command) + " --help" : hint);
  }
  if (dynamic_cast<const CLI::ArgumentMismatch*>(&error)) {
    const std::string& word = line.words.back();
    return fmt::format("expected {} after {}", row_of(*find_option(command, word)).value_name, word);
  }
  std::string text = error.what();
  if (dynamic_cast<const CLI::ValidationError*>(&error)) return text.erase(text.find(':'), 1);
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_required() && option->empty()) text = "expected " + option->get_name();
  }
  if (!extras.empty()) text = "unexpected argument " + shell_quote(extras.front().substr(1));
  const auto& page = static_cast<const CLI::Formatter&>(*command.get_formatter());
  return text + "; usage: " + page.make_usage(&command, full_name(command));
}

}  // namespace

const CLI::App* Tool::parse(const Words& words) {
  MaskedLine line = mask_line(*app_, words);
  if (trailing_words_.contains(line.command)) {
    *trailing_words_[line.command] = line.trailing;
  } else {
    for (const std::string& word : line.trailing) line.words.push_back(kMask + word);
  }
  unmask_values(*app_);
  if (line.command != app_.get()) unmask_values(*line.command);
  try {
    app_->parse(Words(line.words.rbegin(), line.words.rend()));
  } catch (const CLI::CallForHelp&) {
    print(line.command->help());
    return nullptr;
  } catch (const CLI::CallForVersion& version) {
    print(version.what());
    return nullptr;
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}", explain(error, line));
  }
  return line.command;
}

size_t Tool::option_width(const std::string& word) const { return option_width_in(*app_, word); }

std::string Tool::option_hint(std::string_view name) const {
  return option_hint_in(*app_, emulated_flags(), name);
}

}  // namespace pipes
