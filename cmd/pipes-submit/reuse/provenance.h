// provenance.json in a job folder: what its maps were made from, so that --reuse can tell which of them
// another job would make too. It holds checksums and no values, since those may be secrets.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "folder/job_folder.h"
#include "folder/manifest.h"

namespace pipes {

struct Provenance {
  // Of a job that is about to run. It takes the fingerprints and the outside settings from `manifest`.
  static Provenance of(const Job& job, const SplitList& splits, const Manifest& manifest);

  // Nothing if the folder has none. Throws Error if it is damaged.
  static std::optional<Provenance> load(const JobFolder& folder);

  // Before any task runs. If the folder has finished tasks, this keeps only what is true both of them and of
  // those to come, which may be nothing.
  void record_in(const JobFolder& folder) const;

  // The ingredients in which the two differ.
  std::vector<std::string> changes_since(const Provenance& earlier) const;

  bool operator==(const Provenance&) const = default;

  std::string job_id;
  std::set<std::string> recipes;  // Those that the maps may be sealed with. They differ only in the reducer.

  // All that every map depends on, by names fit for the log, such as "the file map.py".
  Fingerprints ingredients;

  // The job's other settings, and the shipped files that only its reducer's command names.
  Fingerprints unused;

  // By task: a checksum of the split and of the state of its files. Empty if that is not known.
  std::vector<std::string> splits;
};

}  // namespace pipes
