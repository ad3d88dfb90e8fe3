#include "hadoop/hand_over.h"

#include <algorithm>

#include "base/log.h"
#include "conf/keys.h"
#include "conf/resources.h"
#include "hadoop/hadoop_runner.h"
#include "storage/storage.h"
#include "tool/console.h"

namespace pipes {
namespace {

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

void drop(const std::string& name) {
  warn(name, name + " is dropped: it has no meaning on Hadoop, and does not change the result");
}

// Of the options that we accept here, each but --dry-run and --quiet takes a value.
void take_our_options(const Words& words, HadoopJob& job) {
  for (size_t at = 0; at < words.size(); ++at) {
    const size_t equals = words[at].find('=');
    const std::string name = words[at].substr(0, equals);
    if (is_among(name, {"--dry-run", "--quiet"})) continue;
    if (!is_among(name, {"--runner", "-D", "--conf", "--jobs", "--memory", "--tmp-dir"}))
      throw UsageError("{} cannot go with --runner hadoop: Hadoop has no such thing", name);
    const std::string value = equals == std::string::npos ? words.at(++at) : words[at].substr(equals + 1);
    if (name == "--conf") {
      job.cluster_options.insert(job.cluster_options.end(), {"-conf", value});
    } else if (name != "--runner" && name != "-D") {
      drop(name);
    }
  }
}

void check_our_keys(const Configuration& settings) {
  if (is_stand_in(settings))
    throw UsageError("--runner hadoop needs a real Hadoop, and the stand-in is set up in this shell");
  for (const auto& [key, value] : settings.entries()) {
    if (keys.command_env.covers(key) ||
        is_among(key, {keys.mapper.command.name, keys.combiner.command.name, keys.reducer.command.name,
                       keys.lazy_output.name, keys.sample_records.name}))
      throw UsageError("{} cannot go with --runner hadoop, which would ignore it; give Hadoop's own flag",
                       key);
    if (is_resource_key(key)) drop(key);
  }
}

}  // namespace

int hand_over_to_hadoop(const HadoopLine& line, const Invocation& call, bool is_dry_run) {
  HadoopJob job{.is_pipes = line.is_pipes, .is_quiet = call.quiet};
  take_our_options(line.ours, job);
  check_our_keys(call.settings);
  if (line.verb != Verb::kRunJob) throw UsageError("dumptb and loadtb are not jobs, and take no --runner");
  if (line.is_pipes) job.program = line.first("program").value_or(call.settings.get(keys.executable));

  for (const HadoopLine::Use& use : line.uses) {
    if (is_among(use.flag, {"input", "output"}) && use.value == "-")
      throw UsageError("-{} - cannot go with --runner hadoop, which has no standard {}", use.flag, use.flag);
    if (is_among(use.flag, {"conf", "additionalconfspec", "program"})) continue;  // Taken above.
    Words& words =
        is_among(use.flag, {"D", "fs", "jt", "tokenCacheFile"}) ? job.cluster_options : job.job_options;
    words.push_back(fmt::format("-{}", use.flag));
    if (use.has_value) words.push_back(use.value);
  }
  if (is_dry_run) {
    print(hadoop_script_for(job));
    return 0;
  }
  Keeper keeper;
  return run_on_hadoop(job, keeper);
}

}  // namespace pipes
