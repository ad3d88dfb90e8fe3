#include <cstdlib>

#include "recording/event_json.h"
#include "report/check.h"
#include "report/decode.h"
#include "report/diff.h"
#include "report/redact.h"
#include "report/stats.h"
#include "verbs/inspect_verbs.h"
#include "wire/digest.h"

namespace pipes {
namespace {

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

}  // namespace

void add_reading_verbs(Tool& tool) {
  tool.add<DecodeVerb>();
  tool.add<EncodeVerb>();
  tool.add<CheckVerb>();
  tool.add<StatsVerb>();
  tool.add<DiffVerb>();
  tool.add<RedactVerb>();
}

}  // namespace pipes
