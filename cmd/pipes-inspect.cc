#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "cli/tool.h"
#include "inspect/cat.h"
#include "inspect/check.h"
#include "inspect/decode.h"
#include "inspect/diff.h"
#include "inspect/event_json.h"
#include "inspect/job_history.h"
#include "inspect/redact.h"
#include "inspect/replay.h"
#include "inspect/stats.h"
#include "inspect/tap.h"
#include "wire/digest.h"

namespace pipes {
namespace {

// Each verb is a struct: its members are what its options set, and its constructor declares them.

// What the verbs that read recordings share.
struct Recordings {
  void declare(Command& verb) {
    verb.positional("FILE", paths, "Dumps, raw downlinks and uplinks, or pcap and pcapng files");
    verb.number("--port", "PORT", options.port, "In a capture, take the task whose parent has this port");
  }

  void for_each(const std::function<void(Conversation&)>& take) const {
    for_each_recording(paths, options, [&](std::unique_ptr<Recording> recording) {
      Conversation conversation(std::move(recording));
      take(conversation);
    });
  }

  void refuse_to_replace(const std::string& output) const {
    std::error_code ignored;
    for (const std::string& path : paths) {
      if (std::filesystem::equivalent(path, output, ignored))
        throw UsageError("{} is both the input and the output", output);
    }
  }

  Words paths;
  RecordingOptions options;
};

struct DecodeVerb {
  explicit DecodeVerb(Tool& tool) {
    Command& verb =
        tool.subcommand("decode", "Print a line for each message", [&](Invocation&) { return run(); });
    verb.example("pipes-inspect decode downlink.data");
    verb.example("pipes-inspect decode --type MAP_ITEM --grep whale task.dump");
    files.declare(verb);
    verb.flag("-f,--follow", options.follow, "Wait for more at the end of the file, until the task ends");
    verb.group("Filters");
    verb.values("--type", "TYPE", options.types, "Only these types, such as OUTPUT,STATUS").suggestions =
        event_type_names;
    verb.choice("--direction", "WAY", {"down", "up", "stderr"}, options.direction, "Only this direction");
    verb.value("--grep", "REGEX", options.pattern, "Only where a field or a setting matches");
    verb.group("Output");
    verb.flag("--settings", options.settings, "List the job's settings, and not only their number");
    verb.flag("--show-secrets", options.secrets, "Do not mask the settings that look secret");
    verb.flag("--json", options.json, "Print JSON lines, unmasked: all that went down, then up");
    verb.flag("--times", options.times, "Add times to the JSON, and keep their order");
  }

  int run() {
    File out = File::create("-");
    const char* const no_colour = std::getenv("NO_COLOR");
    options.colour = out.is_terminal() && (no_colour == nullptr || *no_colour == '\0');
    options.port = files.options.port;
    decode(files.paths, options, out);
    return 0;
  }

  Recordings files;
  DecodeOptions options;
};

struct EncodeVerb {
  explicit EncodeVerb(Tool& tool) {
    Command& verb = tool.subcommand("encode", "Turn one direction's JSON lines back into bytes",
                                    [&](Invocation&) { return run(); });
    verb.example(
        "pipes-inspect decode --json task.dump | pipes-inspect encode --direction down >downlink.data");
    verb.positional("FILE", path, "Lines as decode --json prints them (default: standard input)",
                    Command::Need::kOptional);
    verb.choice("--direction", "WAY", {"down", "up"}, direction, "Skip the lines of the other direction");
  }

  int run() const {
    File in = File::open(path);
    File out = File::create("-");
    refuse_terminal_input(in, "JSON lines from pipes-inspect decode --json");
    refuse_terminal_output(out, "redirect it to a file");
    OutputBuffer buffer(out);
    encode_json_lines(in, direction, buffer);
    buffer.flush();
    return 0;
  }

  std::string path = "-";
  std::string direction;
};

struct CheckVerb {
  explicit CheckVerb(Tool& tool) {
    Command& verb = tool.subcommand("check", "Name the first fault in a conversation, and its likely cause",
                                    [&](Invocation&) { return run(); });
    verb.example("pipes-inspect check --secret jobTokenPassword task.down task.up");
    files.declare(verb);
    verb.value("--secret", "FILE", secret_path, "Check both sides' digests against the secret in this file");
  }

  int run() const {
    std::optional<std::string> secret;
    if (!secret_path.empty()) secret = read_file(secret_path).substr(0, kMaxSecretBytes);
    int status = 0;
    files.for_each([&](Conversation& conversation) {
      if (const std::optional<Fault> fault = find_fault(conversation, secret)) {
        print_error("pipes-inspect", fault->text);
        status = 1;
      }
    });
    return status;
  }

  Recordings files;
  std::string secret_path;
};

struct StatsVerb {
  explicit StatsVerb(Tool& tool) {
    Command& verb = tool.subcommand("stats", "Count messages; show counters, hot keys, skew and silences",
                                    [&](Invocation&) { return run(); });
    verb.example("pipes-inspect stats task.dump");
    files.declare(verb);
    verb.number("--top", "N", top, "How many keys, partitions and silences to list (default: 5)");
    verb.flag("--json", json, "Print one JSON line for each task");
  }

  int run() const {
    const auto count = static_cast<size_t>(top.value_or(5));
    files.for_each([&](Conversation& conversation) {
      const Stats stats = gather_stats(conversation, count);
      print(json ? stats_json(stats) : stats_text(stats, count));
      conversation.throw_any_fault();
    });
    return 0;
  }

  Recordings files;
  std::optional<int64_t> top;
  bool json = false;
};

struct DiffVerb {
  explicit DiffVerb(Tool& tool) {
    Command& verb = tool.subcommand("diff", "Show the first difference that matters between two tasks",
                                    [&](Invocation&) { return run(); });
    verb.example("pipes-inspect diff good.dump bad.dump");
    verb.usage("[OPTION]... A B");
    files.declare(verb);
  }

  int run() const {
    auto both = open_recordings(files.paths, files.options, 2);
    const std::optional<std::string> difference = first_difference(std::move(both[0]), std::move(both[1]));
    print(difference.value_or(""));
    return difference ? 1 : 0;
  }

  Recordings files;
};

struct RedactVerb {
  explicit RedactVerb(Tool& tool) {
    Command& verb = tool.subcommand("redact", "Write a dump that is fit to share, with secrets masked",
                                    [&](Invocation&) { return run(); });
    verb.example("pipes-inspect redact --records task.dump -o shareable.dump");
    files.declare(verb);
    verb.value("-o,--output", "FILE", output, "Where to write the dump (default: standard output)");
    verb.flag("--records", records,
              "Mask keys and values too, and stderr and statuses, which may quote them");
  }

  int run() const {
    if (output == "-") refuse_terminal_output(File::create("-"), "give -o FILE");
    files.refuse_to_replace(output);
    Conversation conversation(open_recording(files.paths, files.options));
    redact(conversation, output, records);
    return 0;
  }

  Recordings files;
  std::string output = "-";
  bool records = false;
};

struct CatVerb {
  explicit CatVerb(Tool& tool) {
    Command& verb = tool.subcommand("cat", "Print the records of streams, runs, SequenceFiles and more",
                                    [&](Invocation& call) { return run(call); });
    verb.example("pipes-split books | pipes-child --mapper ./map.py | pipes-inspect cat");
    verb.example("pipes-inspect cat --json out/part-00000");
    verb.positional("FILE", paths, "Files of records (default: standard input)", Command::Need::kOptional);
    verb.choice("--from", "FORMAT",
                {"auto", "stream", "sequence", "typedbytes", "rawbytes", "map-output", "text"},
                options.format, "What the files hold (default: auto)");
    verb.flag("--partitions", options.partitions, "Start each line with the record's partition");
    verb.flag("--json", options.json, "Print a JSON line for each record");
  }

  int run(const Invocation& call) {
    File out = File::create("-");
    options.escape = out.is_terminal();
    for (const std::string& path : paths.empty() ? Words{"-"} : paths)
      cat_records(path, options, call.settings, out);
    return 0;
  }

  Words paths;
  CatOptions options;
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

struct JobVerb {
  explicit JobVerb(Tool& tool) {
    Command& verb =
        tool.subcommand("job", "Show a job's tasks, counters and failures, while it runs or after",
                        [&](Invocation&) { return run(); });
    verb.example("pipes-inspect job /tmp/pipes-job-k3f9");
    verb.example("pipes-inspect job /tmp/pipes-job-k3f9 --html job.html");
    verb.positional("DIR", folder, "A job folder");
    verb.flag("--all", all, "List every attempt and every cause of failure");
    verb.flag("--json", json, "Print it all as one JSON line");
    verb.value("--html", "FILE", page_path, "Write it as one web page instead");
  }

  int run() const {
    const JobHistory job = JobHistory::read(folder);
    if (!page_path.empty()) write_file(page_path, job_page(job));
    if (json || page_path.empty()) print(json ? job_json(job) : job_text(job, all));
    return 0;
  }

  std::string folder;
  std::string page_path;
  bool all = false;
  bool json = false;
};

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

}  // namespace
}  // namespace pipes

int main(int argc, char** argv) {
  pipes::Tool tool("pipes-inspect", "Show, check, compare and replay what tasks were sent and said");
  tool.example("pipes-inspect decode task.dump");
  tool.example("pipes-inspect job /tmp/pipes-job-k3f9");
  tool.example("pipes-inspect minimize task.dump -- ./wordcount");

  pipes::DecodeVerb decode(tool);
  pipes::EncodeVerb encode(tool);
  pipes::CheckVerb check(tool);
  pipes::StatsVerb stats(tool);
  pipes::DiffVerb diff(tool);
  pipes::RedactVerb redact(tool);
  pipes::CatVerb cat(tool);
  pipes::TapVerb tap(tool);
  pipes::ReplayVerb replay(tool);
  pipes::MinimizeVerb minimize(tool);
  pipes::JobVerb job(tool);
  return tool.run(argc, argv);
}
