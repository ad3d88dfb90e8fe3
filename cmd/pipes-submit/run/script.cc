#include "run/script.h"

#include <algorithm>

#include "base/text.h"
#include "format/output_format.h"
#include "job/job.h"
#include "job/task_runner.h"
#include "storage/storage.h"

namespace pipes {
namespace {

// Moves a key from the settings that all stages share to a flag.
std::string take_flag(Configuration& settings, std::string_view key, std::string_view flag) {
  const std::string value = settings.get_raw(key);
  settings.unset(key);
  return value.empty() ? "" : fmt::format(" {} {}", flag, quote_for_sh(value));
}

std::string stage(const std::string& tool) { return quote_for_sh(command_for_tool(tool)) + " \"$@\""; }

}  // namespace

std::string quote_for_sh(std::string_view word) {
  if (std::string plain = shell_quote(word); !plain.starts_with("$'")) return plain;
  const bool has_only_controls = printable(word, "\t\n\r\x01\x1b\x7f") == word;
  std::string text = "'";
  for (const unsigned char c : word) {
    const bool is_hidden = (c < ' ' && c != '\n') || c == 0x7f || (c > 0x7f && !has_only_controls);
    text += c == '\''   ? "'\\''"
            : is_hidden ? fmt::format("'\"$(printf '\\{:03o}')\"'", c)
                        : std::string(1, static_cast<char>(c));
  }
  return text + "'";
}

std::string script_for(const JobRequest& request, Keeper& keeper) {
  Job job(request.settings, keeper);
  make_output_format(job.conf());
  std::vector<std::string> files = request.inputs;
  const bool reads_stdin = std::erase(files, "-") > 0;
  if (!files.empty()) job.plan(files);
  warn_of_unshipped_files(job);

  Configuration settings = request.settings;
  for (const auto* key : {"mapreduce.input.fileinputformat.inputdir", "mapreduce.job.maps"}) {
    if (!reads_stdin) settings.set(key, job.conf().get_raw(key));
  }
  if (request.output != "-")
    settings.set("mapreduce.output.fileoutputformat.outputdir", qualify(request.output, settings));
  if (is_pipes_job(settings)) {
    for (const auto* key : {"mapreduce.pipes.isjavarecordreader", "mapreduce.pipes.isjavarecordwriter"})
      settings.set(key, job.conf().get_raw(key));
  }
  if (is_pipes_job(settings) != settings.has("pipes.map.command") &&
      is_pipes_job(settings) == settings.has("mapreduce.pipes.executable"))
    settings.unset("pipes.job.kind");  // The flags say it.
  const std::string program = take_flag(settings, "mapreduce.pipes.executable", "--program");
  std::string map = stage("pipes-child") + program + take_flag(settings, "pipes.map.command", "--mapper");
  map += take_flag(settings, "pipes.combine.command", "--combiner");
  const std::string reduce =
      stage("pipes-reduce") + program + take_flag(settings, "pipes.reduce.command", "--reducer");

  std::string script =
      "#!/bin/sh\n# The last stage fails if any does. \"$@\" holds the settings that they share.\nset "
      "-e\nset --";
  for (const auto& [key, value] : settings.entries())
    script += " \\\n  -D " + quote_for_sh(fmt::format("{}={}", key, value));
  if (reads_stdin) script += "\ninput=$(mktemp)\ntrap 'rm -f \"$input\"' EXIT\ncat >\"$input\"";
  script += fmt::format("\n{} --", stage("pipes-split"));
  for (const std::string& input : request.inputs)
    script += input == "-" ? " \"file:$input\"" : " " + quote_for_sh(input);
  script += " |\n  " + map;
  if (job.reduces() > 0) script += fmt::format(" |\n  {} |\n  {}", stage("pipes-sort"), reduce);
  return script + fmt::format(" --output {}{}\n", quote_for_sh(request.output),
                              request.overwrite ? " --overwrite" : "");
}

}  // namespace pipes
