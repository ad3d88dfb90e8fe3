#include "storage/cache_entries.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "conf/keys.h"
#include "os/file.h"
#include "storage/uri.h"

namespace pipes {
namespace {

bool names_local_file(std::string_view path) {
  const Uri uri = Uri::parse(path);
  return (uri.scheme.empty() || uri.scheme == "file") && real_path(uri.path);
}

}  // namespace

CacheEntry cut_cache_entry(std::string_view text) {
  CacheEntry whole{from_literal(std::string(text))};
  const size_t mark = text.rfind('#');
  if (mark == std::string_view::npos) return whole;
  CacheEntry cut{from_literal(std::string(text.substr(0, mark))),
                 from_literal(std::string(text.substr(mark + 1)))};
  const bool is_whole = names_local_file(whole.path) &&
                        (cut.name.find('/') != std::string::npos || !names_local_file(cut.path));
  return is_whole ? whole : cut;
}

std::string cache_entry_text(std::string_view path, std::string_view name) {
  return literal(path, ",#") + (name.empty() ? "" : "#" + literal(name, ",#"));
}

std::string literal_cache_list(const std::string& typed) {
  const auto path_in = [](std::string_view item) { return cut_cache_entry(literal(item)).path; };
  const std::string path = path_in(typed);
  const bool is_one = path.find(',') != std::string::npos && names_local_file(path) &&
                      !std::ranges::all_of(split(typed, ","), names_local_file, path_in);
  return literal(typed, is_one ? "," : "");
}

std::vector<CacheEntry> cache_entries(const Configuration& conf) {
  std::vector<CacheEntry> entries;
  for (const bool is_archive : {false, true}) {
    const std::string list = conf.expand(is_archive ? keys.cache_archives : keys.cache_files);
    for (const std::string_view item : split(list, ",")) {
      if (item.empty()) continue;
      CacheEntry entry = cut_cache_entry(item);
      entry.is_archive = is_archive;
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
