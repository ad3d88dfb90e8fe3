// job.json in a job folder: what was submitted, so that a resumed job can be held to it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "folder/checksums.h"
#include "job/job.h"

namespace pipes {

// Checksums of the programs and shipped files, by the names that tasks know them by.
using Fingerprints = std::map<std::string, std::string>;

Json fingerprints_to_json(const Fingerprints& fingerprints);
Fingerprints fingerprints_from_json(const Json& rows);

Fingerprints fingerprints_of(const Job& job);

// Checksums of what the settings take from outside: the environment, and a file of split points.
Fingerprints outside_settings_of(const Configuration& conf);
inline constexpr char kSplitPoints[] = "the file of split points";

// One checksum of all that makes a task's result, beside its input and settings: the steps, and the files of
// `fingerprints`. Each finished task carries the one that it was made with.
std::string recipe_of(const JobSpec& spec, const Fingerprints& fingerprints);

struct Manifest {
  std::vector<std::string> inputs;
  std::string output;
  bool overwrite = false;
  Configuration submitted;  // The settings before the job added its own.
  Fingerprints fingerprints;
  Fingerprints outside_settings;

  bool is_checked = true;  // False if the first release wrote it, and the folder's results.

  // It also holds checksums of the folder's settings, splits and saved input, so write those first. load()
  // throws UsageError if the settings have been edited, and Error for other damage.
  void save(const std::string& folder, Durability durability) const;
  static Manifest load(const std::string& folder);

  // Throws Error if the splits or the saved input are not as they were. It reads them whole.
  static void check_inputs(const std::string& folder);
};

}  // namespace pipes
