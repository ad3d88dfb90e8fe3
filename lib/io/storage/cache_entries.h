// The settings that list the files and archives shipped with a job.
#pragma once

#include <string>
#include <vector>

#include "conf/configuration.h"

namespace pipes {

struct CacheEntry {
  std::string path;  // Or URI, as it was given.
  std::string name;  // The #name, or else the base name.
  bool is_archive = false;
};

// Those of mapreduce.job.cache.files, then of mapreduce.job.cache.archives. Throws UsageError for a name that
// no file in a folder can have.
std::vector<CacheEntry> cache_entries(const Configuration& conf);

}  // namespace pipes
