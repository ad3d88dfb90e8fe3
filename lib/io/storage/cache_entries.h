// The settings that list the files and archives shipped with a job.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "conf/configuration.h"

namespace pipes {

struct CacheEntry {
  std::string path;  // Or URI, as it was given.
  std::string name;  // The #name, or else the base name.
  bool is_archive = false;
};

// Cuts PATH[#NAME], as Configuration::expand() gives it. The name is empty if there is none. A # that cannot
// start a name belongs to the path, if a local file has that path.
CacheEntry cut_cache_entry(std::string_view text);

// The text that cut_cache_entry() takes apart, whatever the path and the name hold.
std::string cache_entry_text(std::string_view path, std::string_view name);

// A list that was given to a flag, as the value of a setting. Its commas are part of one path if only that
// names a local file.
std::string literal_cache_list(const std::string& typed);

// Those of mapreduce.job.cache.files, then of mapreduce.job.cache.archives. Throws UsageError for a name that
// no file in a folder can have.
std::vector<CacheEntry> cache_entries(const Configuration& conf);

}  // namespace pipes
