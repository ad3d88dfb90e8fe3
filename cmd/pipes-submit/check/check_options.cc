#include "check/check_options.h"

#include <algorithm>

#include <unistd.h>

#include "base/text.h"
#include "format/sample.h"
#include "os/file.h"
#include "tool/tool.h"

namespace pipes {
namespace {

constexpr double kMaxTimeoutSeconds = 1e9;

std::vector<std::string_view> freedom_names() { return {std::begin(kFreedoms), std::end(kFreedoms)}; }

// A resumed job changes the working folder, so paths are made absolute at once.
std::function<void(const std::string&)> take_path(std::string_view option, std::string& target) {
  return [option, &target](const std::string& word) {
    if (word.empty()) throw UsageError("{} takes a path, not an empty word", option);
    target = word == "-" ? word : absolute_path(word);
  };
}

void add_shake_options(Command& command, CheckOptions& options) {
  command.flag("--shake", options.shakes, "Run it again as a cluster might, and fail if the result changes");
  const auto take_skipped = [&options](const std::string& list) {
    for (const std::string_view name : split(list, ",")) {
      if (std::ranges::count(kFreedoms, name) == 0) {
        throw UsageError("--shake-skip takes any of {}, not {}",
                         join({std::begin(kFreedoms), std::end(kFreedoms)}, ", "), shell_quote(name));
      }
      options.shake.skipped.emplace_back(name);
    }
    options.shakes = true;
  };
  command
      .option("--shake-skip", "LIST", take_skipped,
              "Shake, but not these: splits, value-order, combiner, reducers, rerun")
      .suggestions = freedom_names;
  const auto take_seed = [&options](const std::string& word) {
    const int64_t seed = parse_integer(word).value_or(-1);
    if (seed < 0) throw UsageError("--shake-seed takes a whole number, 0 or more, not {}", shell_quote(word));
    options.shake.seed = seed;
    options.shakes = true;
  };
  command.option("--shake-seed", "N", take_seed, "Shake with other random choices (1)");
}

}  // namespace

void add_check_options(Command& command, CheckOptions& options) {
  command.group("Checks");
  command.setting("--sample", "N", std::string(kSampleKey),
                  "Read only the first N records of each input file");
  command.option("--expect", "DIR", take_path("--expect", options.output.folder),
                 "Compare the output with the one saved there");
  command.flag("--expect-unordered", options.output.is_unordered,
               "Ignore the order of lines, and their files");
  command.flag("--expect-update", options.output.updates, "Save the output there if it differs");
  command.option(
      "--expect-counter", "TEST",
      [&options](const std::string& word) { options.counters.emplace_back(word); },
      "Check a counter: 'GROUP:NAME=N', or with < or >");
  command.flag("--strict", options.is_strict,
               "Fail on a retry, and on what would fail or lose data on a cluster");
  const auto take_timeout = [&options](const std::string& word) {
    const bool is_plain = word.find_first_not_of("0123456789.") == std::string::npos;  // To Java, "1d" is 1.
    options.timeout_seconds = std::min(is_plain ? parse_double(word).value_or(0) : 0, kMaxTimeoutSeconds);
    if (options.timeout_seconds == 0)
      throw UsageError("--timeout takes a number of seconds above 0, not {}", shell_quote(word));
  };
  command.option("--timeout", "SECONDS", take_timeout, "Fail a job that takes longer");
  add_shake_options(command, options);
  command.option("--junit", "FILE", take_path("--junit", options.junit_path), "Write a JUnit XML report");
  command.option("--summary", "FILE", take_path("--summary", options.summary_path),
                 "Write status, counters, times and causes as JSON");
}

void check_combination(const CheckOptions& options, std::string_view output) {
  if ((options.output.is_unordered || options.output.updates) && options.output.folder.empty())
    throw UsageError("--expect-unordered and --expect-update need --expect DIR");
  if ((output == "-") + (options.junit_path == "-") + (options.summary_path == "-") > 1)
    throw UsageError("only one of -output, --junit and --summary can be standard output");
  for (const std::string& path : {options.junit_path, options.summary_path}) {
    if (path.empty() || path == "-") continue;
    std::string place = absolute_path(path);
    while (!path_exists(place)) place = parent_path(place);
    if (access(place.c_str(), W_OK) != 0 || is_folder(place) == (place == absolute_path(path)))
      throw UsageError("cannot write the report {}", printable(path));
  }
}

void print_verdicts(const CheckReport& report, bool quiet) {
  for (const Verdict& verdict : report.verdicts) {
    if (verdict.passed && quiet) continue;
    print_error("pipes-submit", fmt::format("{} {}: {}", verdict.name, verdict.passed ? "passed" : "failed",
                                            verdict.message));
  }
}

}  // namespace pipes
