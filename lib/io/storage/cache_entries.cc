#include "storage/cache_entries.h"

#include "base/error.h"
#include "base/text.h"
#include "conf/keys.h"
#include "os/file.h"

namespace pipes {

std::vector<CacheEntry> cache_entries(const Configuration& conf) {
  std::vector<CacheEntry> entries;
  for (const bool is_archive : {false, true}) {
    const std::string list = conf.get(is_archive ? keys.cache_archives : keys.cache_files);
    for (const std::string_view item : split(list, ",")) {
      if (item.empty()) continue;
      const size_t mark = item.rfind('#');
      CacheEntry entry{std::string(item.substr(0, mark)), "", is_archive};
      if (mark != std::string_view::npos) entry.name = item.substr(mark + 1);
      if (entry.name.empty()) entry.name = base_name(absolute_path(entry.path));
      if (entry.name.empty() || entry.name == "." || entry.name == ".." ||
          entry.name.find('/') != std::string::npos) {
        throw UsageError("cannot ship {}: the name after # must be a plain file name", printable(item));
      }
      entries.push_back(std::move(entry));
    }
  }
  return entries;
}

}  // namespace pipes
