#include "verbs.h"

#include <cmath>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "history/job_history.h"
#include "os/file.h"
#include "recording/conversation.h"
#include "recording/event_format.h"
#include "replay/replay.h"
#include "report/report.h"
#include "storage/new_file.h"
#include "tool/options.h"
#include "wire/digest.h"

namespace pipes {
namespace {

// The status tells of a difference even if nobody reads what it is.
int conclude(const std::optional<std::string>& difference) {
  try {
    print(difference.value_or(""));
  } catch (const OutputClosed&) {
    return 1;
  }
  return difference ? 1 : 0;
}

// A verb's members are what its options set, and its constructor declares them.
struct Verb {
  Verb(Tool& tool, const Synopsis& synopsis)
      : verb(tool.add_subcommand(synopsis, [this](Invocation& call) { return run(call); })) {}
  virtual ~Verb() = default;

  virtual int run(const Invocation& call) = 0;

  CLI::App& verb;
};

// It reads recordings.
struct RecordingVerb : Verb {
  RecordingVerb(Tool& tool, const Synopsis& synopsis) : Verb(tool, synopsis) {
    verb.add_option("FILE", paths, "Dumps, raw downlinks and uplinks, or pcap and pcapng files")->required();
    verb.add_option("--port", reading.port, "In a capture, take the task whose parent has this port")
        ->type_name("PORT")
        ->transform(whole_number());
  }

  void for_each_conversation(const std::function<void(Conversation&)>& take) const {
    for_each_recording(paths, reading, [&](std::unique_ptr<Recording> recording) {
      Conversation conversation(std::move(recording));
      take(conversation);
    });
  }

  Words paths;
  RecordingOptions reading;
};

struct DecodeVerb : RecordingVerb {
  explicit DecodeVerb(Tool& tool)
      : RecordingVerb(tool, {"decode",
                             "Print a line for each message",
                             {"pipes-inspect decode downlink.data",
                              "pipes-inspect decode --type MAP_ITEM --grep whale task.dump"}}) {
    verb.add_flag("-f,--follow", options.follow, "Wait for more at the end of the file, until the task ends");
    verb.option_defaults()->group("Filters");
    verb.add_option("--type", options.types, "Only these types, such as OUTPUT,STATUS")
        ->type_name("TYPE")
        ->check(suggest(event_type_names()));
    verb.add_option("--direction", options.direction, "Only this direction")
        ->type_name("WAY")
        ->check(one_of({"down", "up", "stderr"}));
    verb.add_option("--grep", options.pattern, "Only where a field or a setting matches")->type_name("REGEX");
    verb.option_defaults()->group("Output");
    verb.add_flag("--settings", options.settings, "List the job's settings, and not only their number");
    verb.add_flag("--show-secrets", options.secrets, "Do not mask the settings that look secret");
    verb.add_flag("--json", options.json, "Print JSON lines, unmasked: all that went down, then up");
    verb.add_flag("--times", options.times, "Add times to the JSON, and keep their order");
  }

  int run(const Invocation&) override {
    File out = File::create("-");
    const char* const no_colour = std::getenv("NO_COLOR");
    options.colour = out.is_terminal() && (no_colour == nullptr || *no_colour == '\0');
    options.port = reading.port;
    decode(paths, options, out);
    return 0;
  }

  DecodeOptions options;
};

struct EncodeVerb : Verb {
  explicit EncodeVerb(Tool& tool)
      : Verb(tool, {"encode",
                    "Turn one direction's JSON lines back into bytes",
                    {"pipes-inspect decode --json task.dump | pipes-inspect encode --direction down "
                     ">downlink.data"}}) {
    verb.add_option("FILE", path, "Lines as decode --json prints them (default: standard input)");
    verb.add_option("--direction", direction, "Skip the lines of the other direction")
        ->type_name("WAY")
        ->check(one_of({"down", "up"}));
  }

  int run(const Invocation&) override {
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

struct CheckVerb : RecordingVerb {
  explicit CheckVerb(Tool& tool)
      : RecordingVerb(tool, {"check",
                             "Name the first fault in a conversation, and its likely cause",
                             {"pipes-inspect check --secret jobTokenPassword task.down task.up"}}) {
    verb.add_option("--secret", secret_path, "Check both sides' digests against the secret in this file")
        ->type_name("FILE");
  }

  int run(const Invocation&) override {
    std::optional<std::string> secret;
    if (!secret_path.empty()) secret = read_file(secret_path).substr(0, kMaxSecretBytes);
    int status = 0;
    for_each_conversation([&](Conversation& conversation) {
      if (const std::optional<Fault> fault = find_fault(conversation, secret)) {
        print_error("pipes-inspect", fault->text);
        status = 1;
      }
    });
    return status;
  }

  std::string secret_path;
};

struct StatsVerb : RecordingVerb {
  explicit StatsVerb(Tool& tool)
      : RecordingVerb(tool, {"stats",
                             "Count messages; show counters, hot keys, skew and silences",
                             {"pipes-inspect stats task.dump"}}) {
    verb.add_option("--top", top, "How many keys, partitions and silences to list (default: 5)")
        ->type_name("N")
        ->transform(whole_number());
    verb.add_flag("--json", json, "Print one JSON line for each task");
  }

  int run(const Invocation&) override {
    for_each_conversation([&](Conversation& conversation) {
      conversation.show_then_throw_any_fault(
          [&] { print(json ? stats_json(conversation, top) : stats_text(conversation, top)); });
    });
    return 0;
  }

  int64_t top = 5;
  bool json = false;
};

struct DiffVerb : RecordingVerb {
  explicit DiffVerb(Tool& tool)
      : RecordingVerb(tool, {"diff",
                             "Show the first difference that matters between two tasks",
                             {"pipes-inspect diff good.dump bad.dump"},
                             "[OPTION]... A B"}) {}

  int run(const Invocation&) override {
    auto both = open_recordings(paths, reading, 2);
    return conclude(first_difference(std::move(both[0]), std::move(both[1])));
  }
};

struct RedactVerb : RecordingVerb {
  explicit RedactVerb(Tool& tool)
      : RecordingVerb(tool, {"redact",
                             "Write a dump that is fit to share, with secrets masked",
                             {"pipes-inspect redact --records task.dump -o shareable.dump"}}) {
    verb.add_option("-o,--output", output, "Where to write the dump (default: standard output)")
        ->type_name("FILE");
    verb.add_flag("--records", records,
                  "Mask keys and values too, and stderr and statuses, which may quote them");
  }

  int run(const Invocation&) override {
    if (output == "-") refuse_terminal_output(File::create("-"), "give -o FILE");
    check_may_replace("-o", {output}, paths);
    Conversation conversation(open_recording(paths, reading));
    redact(conversation, output, records);
    return 0;
  }

  std::string output = "-";
  bool records = false;
};

struct TapVerb : Verb {
  explicit TapVerb(Tool& tool)
      : Verb(tool, {"tap",
                    "Run a Pipes program for Hadoop, and record what the two say",
                    {"pipes-inspect tap --dump /var/tmp/dumps -- ./wordcount"},
                    "[OPTION]... [-- COMMAND...]"}) {
    verb.add_option("--dump", path, "The dump to write, or a folder in which to write ATTEMPT.dump")
        ->type_name("PATH");
    tool.take_trailing_words(verb, command);
  }

  int run(const Invocation&) override {
    if (path.empty() || command.empty()) throw UsageError("tap needs --dump PATH, and a program after --");
    check_may_replace("--dump", {path}, command);
    return tap(command, path);
  }

  std::string path;
  Words command;
};

// It plays a recording to a program.
struct PlayingVerb : RecordingVerb {
  PlayingVerb(Tool& tool, const Synopsis& synopsis) : RecordingVerb(tool, synopsis) {
    tool.take_trailing_words(verb, options.command);
  }

  void add_timeout(const std::string& help) {
    const auto take = [this](const std::string& text) { set_timeout(text); };
    verb.add_option("--timeout", help)->type_name("SECONDS")->each(take);
  }

  void set_timeout(const std::string& text) {
    const double seconds = parse_double(text).value_or(-1);
    if (std::isnan(seconds) || seconds < 0 || seconds > 1e6)
      throw UsageError("--timeout takes seconds from 0 to 1000000, not {}", shell_quote(text));
    options.timeout = std::chrono::milliseconds(static_cast<int64_t>(std::ceil(seconds * 1000)));
  }

  // Only what the command line set replaces a recorded setting: this machine's site files do not.
  const ReplayOptions& resolve(const Invocation& call, std::string_view dump_option, Words inputs = {}) {
    for (const Words& words : {paths, options.command})
      inputs.insert(inputs.end(), words.begin(), words.end());
    check_may_replace(dump_option, {options.dump_path}, inputs);
    if (options.dump_path == "-") throw UsageError("the dump is read again, so it must go to a file");
    options.paths = paths;
    options.reading = reading;
    Configuration site;
    site.load_site_files();
    for (const auto& [key, value] : call.settings.entries()) {
      if (value.empty() || site.get_raw(key) != value) options.settings[key] = value;
    }
    return options;
  }

  ReplayOptions options;
};

struct ReplayVerb : PlayingVerb {
  explicit ReplayVerb(Tool& tool)
      : PlayingVerb(tool, {"replay",
                           "Play a recorded task to a program, and compare what it says",
                           {"pipes-inspect replay task.dump -- ./wordcount",
                            "pipes-inspect replay task.dump -- gdb --args ./wordcount"},
                           "[OPTION]... FILE... [-- COMMAND...]"}) {
    add_timeout("Kill a program that is silent for this long (default: never)");
    verb.add_option("--dump", options.dump_path, "Record this run")->type_name("FILE");
    verb.add_option("--input", input_path, "For a map with its own reader: where its input is now")
        ->type_name("FILE");
  }

  int run(const Invocation& call) override {
    return conclude(replay(resolve(call, "--dump", {input_path}), input_path));
  }

  std::string input_path;
};

struct MinimizeVerb : PlayingVerb {
  explicit MinimizeVerb(Tool& tool)
      : PlayingVerb(tool,
                    {"minimize",
                     "Shrink a failing task's input to the records that make it fail",
                     {"pipes-inspect minimize task.dump -- ./wordcount",
                      "pipes-inspect minimize task.dump --match 'Invalid read' -- valgrind ./wordcount"},
                     "[OPTION]... FILE... [-- COMMAND...]"}) {
    options.timeout = std::chrono::seconds(10);
    options.dump_path = "minimized.dump";
    add_timeout("A program that is silent for this long has hung (default: 10)");
    verb.add_option("-o,--output", options.dump_path, "Where to save the dump (default: minimized.dump)")
        ->type_name("FILE");
    verb.add_option("--match", search.pattern, "A run has failed if its stderr matches, however it ends")
        ->type_name("REGEX");
    verb.add_option("--max-runs", search.max_runs, "Stop the search after this many runs (default: 1000)")
        ->type_name("N")
        ->transform(whole_number());
  }

  int run(const Invocation& call) override {
    File out = File::create("-");
    minimize(resolve(call, "-o"), search, out);
    return 0;
  }

  MinimizeOptions search;
};

struct CatVerb : Verb {
  explicit CatVerb(Tool& tool)
      : Verb(tool, {"cat",
                    "Print the records of streams, runs, SequenceFiles and more",
                    {"pipes-split books | pipes-child --mapper ./map.py | pipes-inspect cat",
                     "pipes-inspect cat --json out/part-00000"}}) {
    verb.add_option("FILE", paths, "Files of records (default: standard input)");
    verb.add_option("--from", options.format, "What the files hold (default: auto)")
        ->type_name("FORMAT")
        ->check(one_of({"auto", "stream", "sequence", "typedbytes", "rawbytes", "map-output", "text"}));
    verb.add_flag("--partitions", options.partitions, "Start each line with the record's partition");
    verb.add_flag("--json", options.json, "Print a JSON line for each record");
  }

  int run(const Invocation& call) override {
    File out = File::create("-");
    options.escape = out.is_terminal();
    for (const std::string& path : paths.empty() ? Words{"-"} : paths)
      cat_records(path, options, call.settings, out);
    return 0;
  }

  Words paths;
  CatOptions options;
};

struct JobVerb : Verb {
  explicit JobVerb(Tool& tool)
      : Verb(tool, {"job",
                    "Show a job's tasks, counters and failures, while it runs or after",
                    {"pipes-inspect job /tmp/pipes-job-k3f9",
                     "pipes-inspect job /tmp/pipes-job-k3f9 --html job.html"}}) {
    verb.add_option("DIR", folder, "A job folder")->required();
    verb.add_flag("--all", all, "List every attempt and every cause of failure");
    verb.add_flag("--json", json, "Print it all as one JSON line");
    verb.add_option("--html", page_path, "Write it as one web page instead")->type_name("FILE");
  }

  int run(const Invocation&) override {
    const JobHistory job = JobHistory::read(folder);
    if (!page_path.empty()) {
      Words inputs = list_folder(folder);
      std::erase_if(inputs, [](const std::string& name) { return name.ends_with(".html"); });
      for (std::string& name : inputs) name = fmt::format("{}/{}", folder, name);
      check_may_replace("--html", {page_path}, inputs);
      NewFile page(page_path);
      page.write(job_page(job));
      page.finish();
    }
    if (json || page_path.empty()) print(json ? job_json(job) : job_text(job, all));
    return 0;
  }

  std::string folder;
  std::string page_path;
  bool all = false;
  bool json = false;
};

template <typename... Verbs>
int run_with(Tool& tool, int argc, char** argv) {
  const std::unique_ptr<Verb> verbs[] = {std::make_unique<Verbs>(tool)...};
  return tool.run(argc, argv);
}

}  // namespace

int run_verb(Tool& tool, int argc, char** argv) {
  return run_with<DecodeVerb, EncodeVerb, CheckVerb, StatsVerb, DiffVerb, RedactVerb, TapVerb, ReplayVerb,
                  MinimizeVerb, CatVerb, JobVerb>(tool, argc, argv);
}

}  // namespace pipes
