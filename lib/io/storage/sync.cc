#include "storage/sync.h"

#include <fcntl.h>
#include <unistd.h>

#include <vector>

#include "base/error.h"
#include "os/file.h"

namespace pipes {
namespace {

Fd open_to_sync(const std::string& path) {
  Fd fd(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!fd && errno != ELOOP && errno != EACCES && errno != ENXIO) throw errno_error("cannot open {}", path);
  return fd;
}

void list_tree(const std::string& path, std::vector<std::string>& paths) {
  if (is_real_folder(path)) {
    for (const std::string& name : list_folder(path)) list_tree(fmt::format("{}/{}", path, name), paths);
  }
  paths.push_back(path);
}

}  // namespace

void sync_descriptor(int fd, const std::string& name) {
  if (fsync(fd) != 0 && errno != EINVAL && errno != EROFS)
    throw errno_error("cannot write {} to the disk", name);
}

void sync_entry(const std::string& path) {
  if (const Fd fd = open_to_sync(path)) sync_descriptor(fd.get(), path);
}

void sync_tree(const std::string& path) {
  std::vector<std::string> paths;
  list_tree(path, paths);
  // With all the writes under way, many small files share one commit of the journal. fsync reports any
  // failure.
  for (const std::string& each : paths)
    sync_file_range(open_to_sync(each).get(), 0, 0, SYNC_FILE_RANGE_WRITE);
  for (const std::string& each : paths) sync_entry(each);
}

void sync_name(const std::string& path) {
  for (std::string folder = real_path(path).value_or("/"); folder != "/";)
    sync_entry(folder = parent_path(folder));
}

}  // namespace pipes
