// The words of `pipes-submit [pipes|streaming] ARGS`, sorted into Hadoop's flags and our own options.
// The rules are those of Hadoop's GenericOptionsParser, StreamJob and pipes.Submitter.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tool/tool.h"

namespace pipes {

enum class Verb { kRunJob, kDumpTypedBytes, kLoadTypedBytes };

struct HadoopLine {
  struct Use {
    std::string_view flag;  // Without dashes.
    std::string value;
    bool has_value = true;
  };

  bool is_pipes = false;
  bool kind_was_named = false;
  Verb verb = Verb::kRunJob;
  Words verb_paths;
  std::vector<Use> uses;  // In order; a flag that took several words has a use for each.
  Words ours;             // With -D, -conf, -fs and -help too, as the common options that they mean.

  // Of a repeated single-valued flag, Hadoop takes the first.
  std::optional<std::string> first(std::string_view flag) const;
  Words all(std::string_view flag) const;
};

// Reads the leading words that say what to do, and removes them. It never throws, so that a later mistake can
// be reported as that kind of command does.
HadoopLine take_hadoop_verb(Words& words, const Tool& tool);

// Reads the rest. Options of `tool` may stand anywhere. Throws UsageError.
void take_hadoop_flags(const Words& words, const Tool& tool, HadoopLine& line);

// The flags but -D, which every tool has.
std::vector<OptionRow> hadoop_flag_rows();

// Writes the flags of a job over `settings`, which already hold -conf and -D. Checks that shipped files
// exist. Throws UsageError.
void apply_hadoop_flags(const HadoopLine& line, Configuration& settings);

}  // namespace pipes
