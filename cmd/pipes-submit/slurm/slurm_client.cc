#include "slurm/slurm_client.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"

namespace pipes {
namespace {

constexpr std::string_view kEndStates[] = {"BOOT_FAIL", "CANCELLED",     "COMPLETED", "DEADLINE", "FAILED",
                                           "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"};

constexpr std::string_view kOurOptions[] = {"--array",  "--chdir", "--clusters",  "--error", "--job-name",
                                            "--output", "--quiet", "--test-only", "--wait",  "--wrap"};

// Defaults from a user's profile that would hide our arrays, or make a command wait.
bool would_interfere(const std::string& variable) {
  return std::ranges::any_of(
      std::array{"SQUEUE_", "SCANCEL_", "SBATCH_WAIT=", "SBATCH_ERROR=", "SBATCH_CLUSTERS="},
      [&](const char* prefix) { return variable.starts_with(prefix); });
}

std::string contents_of(const File& file) {
  std::string text(file.size(), '\0');
  text.resize(file.read_at(0, text.data(), text.size()));
  return text;
}

std::string own_jobs() { return fmt::format("--user={}", getuid()); }

}  // namespace

bool SlurmElement::has_ended() const { return std::ranges::count(kEndStates, state) > 0; }

std::vector<std::string> parse_sbatch_options(std::string_view text) {
  std::string spaced = " " + std::string(text);
  std::ranges::replace_if(
      spaced, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  const std::vector<std::string_view> pieces = split(spaced, " --");
  std::vector<std::string> options;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const std::string option = (i == 0 ? "" : "--") + std::string(trim(pieces[i]));
    const std::string name = option.substr(0, option.find('='));
    if (option.empty()) continue;
    if (i == 0 || name == "--" || name.find(' ') != std::string::npos ||
        option.find(" -") != std::string::npos) {
      throw UsageError("--sbatch takes long options, as in --sbatch=--partition=main, and not {}",
                       shell_quote(option));
    }
    // sbatch takes any unambiguous start of a name.
    if (std::ranges::any_of(kOurOptions, [&](std::string_view ours) { return ours.starts_with(name); })) {
      throw UsageError("--sbatch cannot pass {} on: pipes-submit needs it as it is{}", printable(name),
                       name == "--array" ? ". To limit the array, give --elements N" : "");
    }
    options.push_back(option);
  }
  return options;
}

void require_slurm() {
  for (const char* const command : {"sbatch", "squeue", "scancel"}) {
    if (!find_in_path(command))
      throw UsageError("--runner slurm needs Slurm's {}, which is not on PATH", command);
  }
}

std::string SlurmClient::output_of(const std::vector<std::string>& command) const {
  std::vector<std::string> environment = current_environment();
  std::erase_if(environment, would_interfere);
  const File input = File::open("/dev/null");
  const File output = File::temporary(context_.scratch_folder);
  const File errors = File::temporary(context_.scratch_folder);
  Process process(context_.keeper, {find_in_path(command[0]).value_or(command[0]),
                                    command,
                                    environment,
                                    context_.home_folder,
                                    {input.fd(), output.fd(), errors.fd()}});
  const ExitStatus status = process.wait();
  if (status.code == 0) return contents_of(output);

  const std::string words = contents_of(errors);
  throw Error("{} {}: {}", command[0], describe(status), printable(trim(words), "\n"));
}

std::string SlurmClient::submit(const std::vector<std::string>& command) const {
  // A site's wrapper may print before it, and a cluster's name may follow the id.
  const std::string output = output_of(command);
  const std::string_view id = split(split(trim(output), "\n").back(), ";").front();
  if (!parse_integer(id)) throw Error("expected a job's id from sbatch, got \"{}\"", excerpt(output));
  return std::string(id);
}

std::vector<SlurmElement> SlurmClient::elements(const std::string& name) const {
  const std::string output = output_of({"squeue", "--noheader", "--array", "--all", "--states=all",
                                        own_jobs(), "--name=" + name, "--format=%F|%K|%T|%r"});
  std::vector<SlurmElement> elements;
  for (const std::string_view line : split(output, "\n")) {
    const std::vector<std::string_view> fields = split(line, "|");
    if (fields.size() < 4) continue;
    elements.push_back(
        {std::string(fields[0]), parse_integer(fields[1]), std::string(fields[2]), std::string(fields[3])});
  }
  return elements;
}

void SlurmClient::cancel(const std::string& name) const {
  output_of({"scancel", own_jobs(), "--name=" + name});
}

}  // namespace pipes
