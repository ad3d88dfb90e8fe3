#include "folder/checksums.h"

#include <unistd.h>

#include <nlohmann/json.hpp>

#include "event/event.h"
#include "os/file.h"
#include "record/block.h"
#include "storage/sync.h"

namespace pipes {
namespace {

uint64_t checksum_of_path(const std::string& path, int depth = 0) {
  constexpr int kMaxDepth = 32;  // Links may form a loop.
  uint64_t sum = 0;
  if (is_visible(path) && is_folder(path) && depth < kMaxDepth) {
    for (const std::string& name : list_folder(path)) {
      if (name != "__pycache__")
        sum = checksum(name, sum + checksum_of_path(fmt::format("{}/{}", path, name), depth + 1));
    }
  } else if (is_visible_file(path) && access(path.c_str(), R_OK) == 0) {
    const File file = File::open(path);
    std::string bytes(size_t{64} << 10, '\0');
    for (uint64_t offset = 0, size = file.size(); offset < size; offset += bytes.size())
      sum = checksum({bytes.data(), file.read_at(offset, bytes.data(), bytes.size())}, sum);
  }
  return sum;
}

std::string checksum_of_json(const Json& object) { return fmt::format("{:016x}", checksum(object.dump())); }

}  // namespace

std::string fingerprint_of(const std::string& path) { return fmt::format("{:016x}", checksum_of_path(path)); }

void write_checked_json(const std::string& path, const Json& object, Durability durability) {
  Json whole = {{"version", kJobFolderVersion}};
  whole.update(object);
  whole["checksum"] = checksum_of_json(whole);
  write_file(path + ".new", whole.dump() + "\n", 0600);
  if (durability == Durability::kSynced || path_exists(path)) sync_entry(path + ".new");
  rename_path(path + ".new", path);
}

Json read_checked_json(const std::string& path) {
  Json whole = parse_json_object(read_file(path), path);
  Json rest = whole;
  if (rest.erase("checksum") > 0 && whole["checksum"] != checksum_of_json(rest))
    throw Error("{} is damaged: its checksum is wrong", path);
  if (whole["version"] != kJobFolderVersion) {
    throw Error("{} has format version {}; this release reads version {}", path, whole["version"].dump(),
                kJobFolderVersion);
  }
  return whole;
}

}  // namespace pipes
