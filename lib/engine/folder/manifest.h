// job.json in a job folder: what was submitted, so that a resumed job can be held to it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "job/job.h"

namespace pipes {

// Checksums of the programs and shipped files, by the names that tasks know them by.
using Fingerprints = std::map<std::string, std::string>;

// The checksum of a file, or of all that a folder holds.
std::string fingerprint_of(const std::string& path);

Fingerprints fingerprints_of(const Job& job);

// Checksums of what the settings take from outside: the environment, and a file of split points.
Fingerprints outside_settings_of(const Configuration& conf);

struct Manifest {
  std::vector<std::string> inputs;
  std::string output;
  bool overwrite = false;
  Configuration submitted;  // The settings before the job added its own.
  Fingerprints fingerprints;
  Fingerprints outside_settings;

  // It also holds a checksum of the folder's settings, so save those first. load() throws UsageError if they
  // have been edited.
  void save(const std::string& folder) const;
  static Manifest load(const std::string& folder);
};

}  // namespace pipes
