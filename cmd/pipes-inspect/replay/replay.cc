#include "replay/replay.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "replay/player.h"
#include "report/report.h"

namespace pipes {
namespace {

std::unique_ptr<Recording> open_replay(const std::string& path) {
  std::unique_ptr<Recording> recording = open_recording({path});
  recording->name = "the replay";
  return recording;
}

std::string describe_recorded_end(const Script& script) {
  if (!script.has_uplink) return "";
  if (script.has_finished) return "\n  the recorded task finished";
  return "\n  the recorded task failed too" +
         (script.ending ? ": its program " + describe_end(*script.ending) : "");
}

}  // namespace

std::optional<std::string> replay(const ReplayOptions& options, const std::string& input_path) {
  ReplaySetup setup(options.command);
  const Script script(open_recording(options.paths, options.reading),
                      {.settings = setup.settings_for_task(options.settings), .input_path = input_path});
  if (script.has_uplink && !std::ranges::all_of(options.paths, is_regular_file))
    throw UsageError("a recording with an uplink is read twice, so it must be a file and not a pipe");

  File errors(Fd(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)), "standard error");
  setup.timeout = options.timeout;
  setup.shares_stdio = true;
  setup.shares_stderr = options.dump_path.empty() && errors.is_terminal();
  setup.on_stderr = [&](std::string_view bytes) {
    errors.write(errors.is_terminal() ? printable(bytes, "\t\n") : std::string(bytes));
  };
  const std::string path = options.dump_path.empty() ? setup.scratch_folder + "/dump" : options.dump_path;
  Player(setup, script.header, [&] { return script.open(); }).record_to(path);

  Conversation played(open_replay(path));
  if (const std::optional<Fault> fault = find_fault(played, {}))
    throw Error("{}{}", fault->text, describe_recorded_end(script));

  std::string verdict = "there is no recorded uplink to compare";
  if (script.has_uplink) {
    const Comparison how{.uplinks_only = true, .first_is_unfinished = !script.has_finished};
    std::unique_ptr<Recording> recorded = open_recording(options.paths, options.reading);
    if (auto difference = first_difference(std::move(recorded), open_replay(path), how)) return difference;
    verdict = script.has_finished ? "it agrees with the recording"
                                  : "it agrees with the recorded task as far as that went";
  }
  log(Level::kInfo,
      fmt::format("the program finished{}; {}",
                  script.reads_own_input ? "" : " " + count_of(script.record_count, "record"), verdict));
  return std::nullopt;
}

}  // namespace pipes
