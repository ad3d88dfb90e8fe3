#include "tool/help_page.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"

namespace pipes {
namespace {

class HelpPage final : public CLI::Formatter {
 public:
  HelpPage(Synopsis synopsis, RowSource emulated_flags)
      : synopsis_(std::move(synopsis)), emulated_flags_(std::move(emulated_flags)) {
    column_width(28);
    label("Positionals", "Arguments");
  }

  std::string make_help(const CLI::App* app, std::string, CLI::AppFormatMode mode) const override {
    std::string text = fmt::format("{}: {}\n\n", full_name(*app), synopsis_.summary);
    for (const std::string& example : synopsis_.examples) text += fmt::format("  {}\n", example);
    text += fmt::format("\nUsage: {}\n", make_usage(app, full_name(*app)));
    text += make_positionals(app) + make_subcommands(app, mode) + make_emulated_groups();
    for (const std::string& group : app->get_groups()) {
      if (group != kCommonGroup) text += make_named_group(*app, group);
    }
    text += make_named_group(root_of(*app), kCommonGroup);
    return text + fmt::format("\nThe manual: man {}\n", root_of(*app).get_name());
  }

  std::string make_usage(const CLI::App* app, std::string name) const override {
    if (!synopsis_.usage.empty()) return name + " " + synopsis_.usage;
    name += app->get_subcommands({}).empty() ? " [OPTION]..." : " COMMAND [OPTION]...";
    for (const CLI::Option* option : app->get_options()) {
      if (option->nonpositional()) continue;
      name += option->get_required() ? " " + option->get_name() : " [" + option->get_name() + "]";
      if (option->get_expected_max() > 1) name += "...";
    }
    return name;
  }

  std::string make_option(const CLI::Option* option, bool is_positional) const override {
    return make_row(is_positional ? OptionRow{option->get_name(), "", option->get_description()}
                                  : row_of(*option));
  }

 private:
  std::string make_row(const OptionRow& row) const {
    const std::string term = fmt::format("{} {}", fmt::join(split(row.names, ","), ", "), row.value_name);
    return fmt::format("  {:{}} {}\n", term, get_column_width() - 3, row.help);
  }

  std::string make_named_group(const CLI::App& app, const std::string& group) const {
    const auto options = app.get_options(
        [&](const CLI::Option* option) { return option->nonpositional() && option->get_group() == group; });
    return options.empty() ? "" : make_group(group, false, options);
  }

  // CLI11 has no options with one dash and a long name.
  std::string make_emulated_groups() const {
    std::string text;
    std::string group;
    for (const OptionRow& row : emulated_flags_()) {
      if (row.help.empty()) continue;
      if (std::exchange(group, row.group) != row.group) text += fmt::format("\n{}:\n", group);
      text += make_row(row);
    }
    return text;
  }

  Synopsis synopsis_;
  RowSource emulated_flags_;
};

}  // namespace

OptionRow row_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();  // "NAME:the validator's description"
  const size_t colon = type.find(':');
  return {option.get_name(false, true), type.substr(0, colon), option.get_description(),
          colon == std::string::npos ? "" : type.substr(colon + 1), option.get_group()};
}

std::vector<OptionRow> rows_of(const CLI::App& command, const std::vector<OptionRow>& more) {
  std::vector<OptionRow> rows;
  for (const CLI::Option* option : command.get_options()) {
    if (option->nonpositional()) rows.push_back(row_of(*option));
  }
  rows.insert(rows.end(), more.begin(), more.end());
  return rows;
}

std::string option_table(const CLI::App& command, const std::vector<OptionRow>& emulated) {
  const std::string owner = command.get_parent() ? command.get_name() : "";
  std::string text = fmt::format("command\t{}\t{}\n", owner, command.get_description());
  for (const OptionRow& row : rows_of(command, emulated)) {
    text += fmt::format("option\t{}\t{}\t{}\t{}\t{}\n", owner, row.names, row.value_name, row.help,
                        row.suggestions);
  }
  for (const CLI::App* subcommand : command.get_subcommands({})) text += option_table(*subcommand);
  return text;
}

void set_help_page(CLI::App& command, const Synopsis& synopsis, RowSource emulated_flags) {
  command.formatter(std::make_shared<HelpPage>(synopsis, std::move(emulated_flags)));
}

}  // namespace pipes
