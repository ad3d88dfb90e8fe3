#include <cmath>

#include "base/text.h"
#include "replay/replay.h"
#include "replay/tap.h"
#include "verbs/inspect_verbs.h"

namespace pipes {
namespace {

struct TapVerb {
  explicit TapVerb(Tool& tool) {
    Command& verb = tool.subcommand("tap", "Run a Pipes program for Hadoop, and record what the two say",
                                    [&](Invocation&) { return run(); });
    verb.example("pipes-inspect tap --dump /var/tmp/dumps -- ./wordcount");
    verb.value("--dump", "PATH", path, "The dump to write, or a folder in which to write ATTEMPT.dump");
    verb.rest("COMMAND", command, "The program, and any arguments");
  }

  int run() const {
    if (path.empty() || command.empty()) throw UsageError("tap needs --dump PATH, and a program after --");
    return end_likewise(tap(command, path));
  }

  std::string path;
  Words command;
};

// What the verbs that play a recording share.
struct Playing {
  void declare(Command& verb, const char* timeout_help) {
    files.declare(verb);
    verb.rest("COMMAND", options.command, "The program, and any arguments");
    verb.option(
        "--timeout", "SECONDS", [&](const std::string& text) { set_timeout(text); }, timeout_help);
  }

  void set_timeout(const std::string& text) {
    const double seconds = parse_double(text).value_or(-1);
    if (std::isnan(seconds) || seconds < 0 || seconds > 1e6)
      throw UsageError("--timeout takes seconds from 0 to 1000000, not {}", shell_quote(text));
    options.timeout = std::chrono::milliseconds(static_cast<int64_t>(std::ceil(seconds * 1000)));
  }

  // Only what the command line set replaces a recorded setting: this machine's site files do not.
  const ReplayOptions& resolve(const Invocation& call) {
    files.refuse_to_replace(options.dump_path);
    if (options.dump_path == "-") throw UsageError("the dump is read again, so it must go to a file");
    options.paths = files.paths;
    options.port = files.options.port;
    Configuration site;
    site.load_site_files();
    for (const auto& [key, value] : call.settings.entries()) {
      if (value.empty() || site.get_raw(key) != value) options.settings[key] = value;
    }
    return options;
  }

  Recordings files;
  ReplayOptions options;
};

struct ReplayVerb : Playing {
  explicit ReplayVerb(Tool& tool) {
    Command& verb = tool.subcommand("replay", "Play a recorded task to a program, and compare what it says",
                                    [&](Invocation& call) { return run(call); });
    verb.example("pipes-inspect replay task.dump -- ./wordcount");
    verb.example("pipes-inspect replay task.dump -- gdb --args ./wordcount");
    declare(verb, "Kill a program that is silent for this long (default: never)");
    verb.value("--dump", "FILE", options.dump_path, "Record this run");
    verb.value("--input", "FILE", input_path, "For a map with its own reader: where its input is now");
  }

  int run(const Invocation& call) {
    const std::optional<std::string> difference = replay(resolve(call), input_path);
    print(difference.value_or(""));
    return difference ? 1 : 0;
  }

  std::string input_path;
};

struct MinimizeVerb : Playing {
  explicit MinimizeVerb(Tool& tool) {
    Command& verb =
        tool.subcommand("minimize", "Shrink a failing task's input to the records that make it fail",
                        [&](Invocation& call) { return run(call); });
    verb.example("pipes-inspect minimize task.dump -- ./wordcount");
    verb.example("pipes-inspect minimize task.dump --match 'Invalid read' -- valgrind ./wordcount");
    options.timeout = std::chrono::seconds(10);
    options.dump_path = "minimized.dump";
    declare(verb, "A program that is silent for this long has hung (default: 10)");
    verb.value("-o,--output", "FILE", options.dump_path, "Where to save the dump (default: minimized.dump)");
    verb.value("--match", "REGEX", search.pattern, "A run has failed if its stderr matches, however it ends");
    verb.number("--max-runs", "N", max_runs, "Stop the search after this many runs (default: 1000)");
  }

  int run(const Invocation& call) {
    File out = File::create("-");
    search.max_runs = max_runs.value_or(search.max_runs);
    minimize(resolve(call), search, out);
    return 0;
  }

  MinimizeOptions search;
  std::optional<int64_t> max_runs;
};

}  // namespace

void add_running_verbs(Tool& tool) {
  tool.add<TapVerb>();
  tool.add<ReplayVerb>();
  tool.add<MinimizeVerb>();
}

}  // namespace pipes
