#include "run/runners.h"

#include <algorithm>

#include "base/text.h"
#include "conf/keys.h"

namespace pipes {
namespace {

// $pattern matches the saved file alone, whatever TMPDIR is called.
constexpr std::string_view kSaveStandardInput = R"(
input=$(mktemp)
case $input in /*) ;; *) input=$PWD/$input ;; esac
trap 'rm -f "$input"' EXIT
cat >"$input"
pattern=$(printf '%s\n' "$input" | LC_ALL=C sed 's/[][\\*?{},]/\\&/g'))";

// Moves a key from the settings that all stages share to a flag.
std::string take_flag(Configuration& settings, const Key& key, std::string_view flag) {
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

std::string script_for(const JobRequest& request, const Job& job) {
  const bool reads_stdin = std::ranges::count(request.inputs, "-") > 0;
  Configuration settings = request.settings;
  const auto share = [&](const Key& key) { settings.set(key, job.settings.get_raw(key)); };
  if (!reads_stdin) {
    share(keys.input_dir);
    share(keys.maps);
  }
  if (request.output != "-") share(keys.output_dir);
  if (job.spec.is_pipes) {
    share(keys.is_java_reader);
    share(keys.is_java_writer);
  }
  if (job.spec.is_pipes != settings.has(keys.mapper.command) &&
      job.spec.is_pipes == settings.has(keys.executable))
    settings.unset(keys.job_kind);  // The flags say it.
  if (settings.has(keys.executable)) settings.set(keys.executable, job.settings.get(keys.executable));
  const std::string program = take_flag(settings, keys.executable, "--program");
  std::string map = stage("pipes-child") + program + take_flag(settings, keys.mapper.command, "--mapper");
  map += take_flag(settings, keys.combiner.command, "--combiner");
  const std::string reduce =
      stage("pipes-reduce") + program + take_flag(settings, keys.reducer.command, "--reducer");

  std::string script = R"(#!/bin/sh
# The last stage fails if any does. "$@" holds the settings that they share.
# Unlike the job, a pipeline tries each task once and gives none up, since it cannot take records back.
set -e
set --)";
  for (const auto& [key, value] : settings.entries())
    script += " \\\n  -D " + quote_for_sh(fmt::format("{}={}", key, value));
  if (reads_stdin) script += kSaveStandardInput;
  script += fmt::format("\n{} --", stage("pipes-split"));
  for (const std::string& input : request.inputs)
    script += input == "-" ? " \"file:$pattern\"" : " " + quote_for_sh(input);
  script += " |\n  " + map;
  if (job.spec.reduces > 0) script += fmt::format(" |\n  {} |\n  {}", stage("pipes-sort"), reduce);
  return script + fmt::format(" --output {}{}\n", quote_for_sh(request.output),
                              request.overwrite ? " --overwrite" : "");
}

}  // namespace pipes
