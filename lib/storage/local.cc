#include "storage/local.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "os/file.h"
#include "storage/uri.h"

namespace pipes {
namespace {

std::optional<std::string> real_path(const std::string& path) {
  char resolved[PATH_MAX];
  if (realpath(path.c_str(), resolved) == nullptr) return std::nullopt;
  return resolved;
}

class LocalStorage final : public Storage {
 public:
  // `root` is a real path, or empty for the whole machine.
  LocalStorage(std::string root, const Configuration& conf)
      : root_(std::move(root)), block_size_(conf.get_int("fs.local.block.size", int64_t{32} << 20)) {
    if (block_size_ <= 0) throw UsageError("fs.local.block.size must be above 0, not {}", block_size_);
  }

  std::optional<FileStatus> status(const std::string& uri) override {
    std::optional<FileStatus> found = status_at(uri, place_of(uri));
    if (found && !root_.empty()) confined(uri);
    return found;
  }

  std::vector<FileStatus> list(const std::string& uri) override {
    const std::string folder = confined(uri);
    std::vector<FileStatus> entries;
    for (const std::string& name : list_folder(folder)) {
      const std::string path = child_uri(folder, name);
      std::optional<FileStatus> entry = status_at(child_uri(uri, name), path);
      if (!entry) continue;
      if (stays_inside(path)) {
        entries.push_back(std::move(*entry));
      } else {
        warn("link out of the stand-in", fmt::format("{} is left out: it is a link that leads out of {}",
                                                     printable(entry->uri), printable(root_)));
      }
    }
    return entries;
  }

  std::unique_ptr<ByteSource> open(const std::string& uri, uint64_t offset) override {
    const std::string path = confined(uri);
    Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));  // Opening a FIFO must not wait.
    if (!fd) throw errno_error("cannot open {}", printable(path));
    if (lseek(fd.get(), static_cast<off_t>(offset), SEEK_SET) < 0) {
      throw PermanentError("{} is a pipe or a device, not a file; to read standard input, name it as -",
                           printable(path));
    }
    return std::make_unique<File>(std::move(fd), printable(path));
  }

  std::optional<std::string> local_path(const std::string& uri) override { return confined(uri); }

 private:
  std::string place_of(const std::string& uri) const {
    const std::string path = absolute_path(Uri::parse(uri).path);
    return path == "/" && !root_.empty() ? root_ : root_ + path;
  }

  // Whether `path` is absent, or is or leads to something under the root. A dangling link does not.
  bool stays_inside(const std::string& path) const {
    if (root_.empty()) return true;
    const std::optional<std::string> real = real_path(path);
    return real ? (*real + "/").starts_with(root_ + "/") : !path_exists(path);
  }

  std::string confined(const std::string& uri) const {
    std::string place = place_of(uri);
    if (root_.empty()) return place;
    for (std::string path = place; path.size() > root_.size(); path = parent_path(path)) {
      if (!stays_inside(path)) {
        throw PermanentError("{} is refused: the link {} does not lead to a place under {}", printable(uri),
                             printable(path), printable(root_));
      }
    }
    return place;
  }

  std::optional<FileStatus> status_at(std::string uri, const std::string& path) const {
    struct stat found {};
    if (stat(path.c_str(), &found) != 0) {
      if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
      throw errno_error("cannot examine {}", printable(uri));
    }
    const bool folder = S_ISDIR(found.st_mode);
    const uint64_t modified_ns =
        static_cast<uint64_t>(found.st_mtim.tv_sec) * 1'000'000'000 + found.st_mtim.tv_nsec;
    return FileStatus{std::move(uri), folder, folder ? 0 : static_cast<uint64_t>(found.st_size),
                      static_cast<int64_t>(modified_ns), static_cast<uint64_t>(block_size_)};
  }

  const std::string root_;
  const int64_t block_size_;
};

}  // namespace

std::shared_ptr<Storage> make_local_storage(const Configuration& conf) {
  return std::make_shared<LocalStorage>("", conf);
}

std::shared_ptr<Storage> make_stand_in_storage(const Configuration& conf) {
  const std::string named = conf.get(kStandInRootKey);
  const std::optional<std::string> root = real_path(named);
  if (!root || !is_folder(*root))
    throw UsageError("{} is {}, which is no folder", kStandInRootKey, printable(named));
  return std::make_shared<LocalStorage>(*root == "/" ? "" : *root, conf);
}

}  // namespace pipes
