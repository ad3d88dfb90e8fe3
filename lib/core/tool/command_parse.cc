// The one file that includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>

#include "base/error.h"
#include "base/text.h"
#include "tool/command.h"

namespace pipes {

void Command::parse(const Words& words) const {
  // CLI11 sees only options, since it would unpack a positional such as the glob "[a,b]". It is told only of
  // those in use, since declaring all would cost more than the rest of start-up.
  Words option_words;
  Words plain_words;
  std::vector<const Option*> used;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--") {
      if (rest_) std::for_each(word + 1, words.end(), rest_->take);
      if (!rest_) plain_words.insert(plain_words.end(), word + 1, words.end());
      break;
    }
    if (!word->starts_with('-') || *word == "-") {
      plain_words.push_back(*word);
      continue;
    }
    const size_t width = option_width(*word);
    if (width == 0) {
      const std::string name = word->substr(0, word->find('='));
      const std::string hint = did_you_mean(name, all_option_names());
      throw UsageError("unknown option {}{}", name, hint.empty() ? "; see " + full_name() + " --help" : hint);
    }
    const Option* option = find_option(*word);
    if (std::find(used.begin(), used.end(), option) == used.end()) used.push_back(option);
    if (width == 2 && word + 1 == words.end())
      throw UsageError("expected {} after {}", option->value_name, *word);
    const size_t equals = word->starts_with("--") ? word->find('=') : std::string::npos;
    if (equals != std::string::npos && option->value_name.empty()) {
      throw UsageError("{} takes no value", word->substr(0, equals));
    }
    option_words.push_back(word->substr(0, equals));
    if (equals != std::string::npos) option_words.push_back(word->substr(equals + 1));  // It may be empty.
    if (width == 2) option_words.push_back(*++word);
  }

  CLI::App app;
  app.set_help_flag();
  for (const Option* option : used) {
    const auto take_all = [option](const CLI::results_t& values) {
      std::for_each(values.begin(), values.end(), option->take);
      return true;
    };
    app.add_option(option->names, take_all)->expected(option->value_name.empty() ? 0 : 1)->take_all();
  }
  std::reverse(option_words.begin(), option_words.end());
  try {
    app.parse(option_words);
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}", error.what());
  }
  take_positionals(plain_words);
}

}  // namespace pipes
