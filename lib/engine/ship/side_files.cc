#include "ship/side_files.h"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "os/file.h"
#include "storage/cache_entries.h"
#include "storage/storage.h"

namespace pipes {
namespace {

constexpr int kMaxFolderDepth = 32;

void copy_tree(Storage& storage, const FileStatus& from, const std::string& to, int depth = 0) {
  if (!from.is_folder) {
    const std::unique_ptr<ByteSource> source = storage.open(from.uri, 0);
    File copy = File::create(to, 0777);
    copy_bytes(*source, copy);
    return copy.finish();
  }
  if (depth == kMaxFolderDepth)
    throw Error("folders form a cycle, or nest past the limit of {}", kMaxFolderDepth);
  make_folders(to);
  for (const FileStatus& entry : storage.list(from.uri))
    copy_tree(storage, entry, to + "/" + base_name(entry.uri), depth + 1);
}

bool has_archive_suffix(std::string_view name) {
  constexpr std::string_view kSuffixes[] = {".zip", ".jar", ".tar", ".tgz", ".tar.gz"};
  const std::string lower = to_lower(name);
  return std::ranges::any_of(kSuffixes, [&](std::string_view suffix) { return lower.ends_with(suffix); });
}

bool is_script(const std::string& path) {
  std::string start(4, '\0');
  return access(path.c_str(), R_OK) == 0 && File::open(path).read_at(0, start.data(), start.size()) > 0 &&
         start != "\177ELF";
}

// The entry is made ready at `target`, unless it can stay where it lies.
SideFile localize(const CacheEntry& entry, const std::string& uri, const std::string& target,
                  const Configuration& conf) {
  const std::shared_ptr<Storage> storage = storage_for(uri, conf);
  const std::optional<FileStatus> status = storage->status(uri);
  if (!status) throw Error("it does not exist");
  const bool unpacks = entry.is_archive && !status->is_folder && has_archive_suffix(uri);
  if (entry.is_archive && !unpacks) {
    warn(uri,
         fmt::format("{} is not named .zip, .jar, .tar, .tgz or .tar.gz; like Hadoop, shipping it as it is",
                     printable(uri)));
  }
  const std::optional<std::string> local = storage->local_path(uri);
  const bool can_stay = local && !unpacks && !status->is_folder && can_execute(*local);
  if (can_stay && !is_script(*local)) return {entry.name, *local, *local};

  make_folders(parent_path(target));
  remove_tree(target);
  if (!unpacks) {
    copy_tree(*storage, *status, target);
  } else if (local) {
    unpack_archive(*local, target);
  } else {
    const std::string download = target + "#packed";  // No entry's name holds a #.
    copy_tree(*storage, *status, download);
    unpack_archive(download, target);
    remove_tree(download);
  }
  const bool forbids_programs = can_stay && !can_execute(target);  // A noexec mount.
  return {entry.name, forbids_programs ? *local : target, unpacks ? "" : local.value_or("")};
}

}  // namespace

std::vector<SideFile> localize_side_files(const Configuration& conf, const std::string& folder) {
  std::vector<SideFile> files;
  std::map<std::string, std::pair<std::string, bool>> sources;
  for (const CacheEntry& entry : cache_entries(conf)) {
    const std::string uri = qualify(entry.path, conf);
    try {
      const auto [earlier, is_new] = sources.try_emplace(entry.name, uri, entry.is_archive);
      if (is_new) {
        files.push_back(localize(entry, uri, absolute_path(folder) + "/" + entry.name, conf));
      } else if (earlier->second != std::pair(uri, entry.is_archive)) {
        throw Error("{} is already shipped as {}; give one of them another #name",
                    printable(earlier->second.first), printable(entry.name));
      }
    } catch (const Error& error) {
      throw UsageError("cannot ship {}: {}", printable(uri), error.what());
    }
  }
  return files;
}

bool can_execute(const std::string& path) { return access(path.c_str(), X_OK) == 0; }

}  // namespace pipes
