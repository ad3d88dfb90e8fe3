#include "tool/tool.h"

#include <new>

#include "base/error.h"
#include "base/text.h"
#include "conf/configuration.h"
#include "conf/keys.h"
#include "tool/help_page.h"

namespace pipes {
namespace {

std::vector<std::string_view> settable_keys() {
  std::vector<std::string_view> names;
  for (const Key* key : known_keys()) {
    if (key->support == KeySupport::kSupported && key->name.find('*') == std::string_view::npos)
      names.push_back(key->name);
  }
  return names;
}

}  // namespace

Tool::Tool(const Synopsis& synopsis) : app_(std::make_unique<CLI::App>(synopsis.summary, synopsis.name)) {
  set_help_page(*app_, synopsis, [this] { return emulated_flags(); });
  app_->set_help_flag();
  app_->option_defaults()->take_last()->group(kCommonGroup);
  app_->add_option("-D", definitions_, "Set one of Hadoop's keys, or one of ours (pipes.*)")
      ->type_name("KEY=VALUE")
      ->check(suggest(settable_keys()));
  app_->add_option("--conf", conf_files_, "Read settings from a Hadoop XML file")->type_name("FILE");
  app_->add_option("--job", invocation_.job_folder, "Start from the settings of a job folder")
      ->type_name("DIR");
  app_->add_flag("--quiet", invocation_.quiet, "Log only warnings and errors");
  // These two act at once, so that no mistake on the line keeps them from working.
  const auto call_for_help = [] { throw CLI::CallForHelp(); };
  app_->add_flag_callback("-h,--help", call_for_help, "Print this page")->trigger_on_parse();
  app_->set_version_flag("--version", synopsis.name + " " PIPES_VERSION "\n", "Print the version")
      ->trigger_on_parse();
  app_->option_defaults()->group("Options");
}

Tool::~Tool() = default;

void Tool::add_setting(const char* option, const char* value_name, const Key& key, const char* help) {
  const auto take = [this, name = key.name](const std::string& value) {
    chosen_settings_.emplace_back(name, value);
  };
  app_->add_option_function<std::string>(option, take, help)->type_name(value_name);
}

void Tool::add_setting_flag(const char* option, const Key& key, const char* value, const char* help) {
  const auto take = [this, name = key.name, value] { chosen_settings_.emplace_back(name, value); };
  app_->add_flag_callback(option, take, help);
}

CLI::App& Tool::add_subcommand(const Synopsis& synopsis, Action action) {
  CLI::App& command =
      *app_->add_subcommand(synopsis.name, synopsis.summary)->group("Commands")->fallthrough();
  set_help_page(command, synopsis, [] { return std::vector<OptionRow>(); });
  actions_[&command] = std::move(action);
  return command;
}

int Tool::run(int argc, const char* const* argv, const Action& action) {
  prepare_process();
  set_log_writer([this](const LogRecord& record) { write_log(record); });
  const auto fail = [&](const std::exception& error, int status) {
    if (emulation_) return emulation_->report(error);
    print_error(app_->get_name(), error.what());
    try {
      if (tell_failure_) tell_failure_(error);
    } catch (...) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report.
    }
    return status;
  };
  int status = 0;
  try {
    status = dispatch({argv + 1, argv + argc}, action);
  } catch (const OutputClosed&) {
    status = 0;
  } catch (const Cancelled&) {
    status = fail(Error("stopped"), 1);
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
    print(option_table(*app_, emulated_flags()));
    return 0;
  }
  const CLI::App* command = parse(emulation_ ? emulation_->take_flags(std::move(words)) : words);
  if (!command) return 0;
  const Action& chosen = command == app_.get() ? action : actions_[command];
  if (!chosen) throw UsageError("expected a command; see {} --help", app_->get_name());
  resolve_settings();
  return chosen(invocation_);
}

std::vector<OptionRow> Tool::emulated_flags() const {
  return emulation_ ? emulation_->flag_rows() : std::vector<OptionRow>();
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
    if (equals == 0 || equals == std::string_view::npos)
      throw UsageError("-D takes KEY=VALUE, not {}", shell_quote(definition));
    settings.set(definition.substr(0, equals), definition.substr(equals + 1));
  }
  if (emulation_) emulation_->apply_flags(settings);
  for (const auto& [key, value] : chosen_settings_) settings.set(key, value);
}

void Tool::write_log(const LogRecord& record) const {
  if (invocation_.quiet && (record.level == Level::kInfo || record.level == Level::kTaskOutput)) return;
  if (emulation_) return emulation_->write_log(record);
  if (record.level == Level::kTaskOutput || record.logger == kSameRecord)
    return print_task_output(record.message);
  print_error(app_->get_name(),
              fmt::format("{}{}", record.level == Level::kWarning ? "warning: " : "", record.message));
}

void add_resource_options(Tool& tool) {
  tool.app().option_defaults()->group("Resources (none changes a result)");
  tool.add_setting("--jobs", "N", keys.jobs, "Tasks or threads at once (default: one a core)");
  tool.add_setting("--memory", "SIZE", keys.memory,
                   "Stay within this, such as 512M (default: a quarter of what there is)");
  tool.add_setting("--tmp-dir", "DIR", keys.tmp_dir,
                   "The folder for spills and scratch files (default: TMPDIR)");
  tool.add_setting_flag("--sync", keys.sync, "true", "Wait until results would survive a power cut");
}

void add_reduces_option(Tool& tool) {
  tool.add_setting("--reduces", "N", keys.reduces, "The job's count of reducers, and so of partitions");
}

CLI::Validator suggest(const std::vector<std::string_view>& values) {
  return CLI::Validator(join({values.begin(), values.end()}, " "));
}

CLI::Validator one_of(const std::vector<std::string_view>& values) {
  return suggest(values).operation([values](const std::string& word) {
    if (std::ranges::count(values, word) > 0) return std::string();
    return fmt::format("takes one of {}, not \"{}\"", join({values.begin(), values.end()}, ", "), word);
  });
}

CLI::Validator whole_number() {
  return CLI::Validator().operation([](std::string& word) {
    const int64_t number = parse_integer(word).value_or(-1);
    if (number < 0) return fmt::format("takes a whole number, 0 or more, not \"{}\"", word);
    word = std::to_string(number);
    return std::string();
  });
}

}  // namespace pipes
