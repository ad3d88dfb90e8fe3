// Slurm, through its own commands. It needs no accounting, so there is no sacct.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "task/attempt.h"

namespace pipes {

// One element of a job array, as squeue shows it until some minutes after its end.
struct SlurmElement {
  std::string array;
  std::optional<int64_t> index;  // Absent for those that were cancelled together before they started.
  std::string state;
  std::string reason;  // Why it waits.

  bool has_ended() const;
};

// The options in `text`, each of which starts with "--" and may hold blanks. Throws UsageError for any other
// text, and for an option that would undo one of ours.
std::vector<std::string> parse_sbatch_options(std::string_view text);

// Throws UsageError unless Slurm's commands are on PATH.
void require_slurm();

// Each call throws Error with the command's own words if it fails.
class SlurmClient {
 public:
  explicit SlurmClient(JobContext& context) : context_(context) {}

  // Runs a whole sbatch command that has --parsable, and returns the array's id. The context's stop does
  // not cut it short, since the array might then appear after it had been cancelled.
  std::string submit(const std::vector<std::string>& command) const;

  // These two find this user's arrays by name, which holds even if Slurm has used an id again.
  std::vector<SlurmElement> elements(const std::string& name) const;
  void cancel(const std::string& name) const;

 private:
  std::string output_of(const std::vector<std::string>& command) const;

  JobContext& context_;
};

}  // namespace pipes
