#include "os/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <memory>

#include "base/error.h"
#include "base/text.h"

namespace pipes {
namespace {

File open_as(const std::string& path, int flags, unsigned mode, std::string_view verb) {
  Fd fd(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!fd) throw errno_error("cannot {} {}", verb, path);
  return {std::move(fd), path};
}

File standard_stream(int number, const char* name) {
  Fd fd(fcntl(number, F_DUPFD_CLOEXEC, 3));
  if (!fd) throw errno_error("cannot use {}", name);
  fcntl(fd.get(), F_SETPIPE_SZ, 1 << 20);  // Fewer switches between stages. Fails if it is no pipe.
  return {std::move(fd), name};
}

struct stat status_of(const File& file) {
  struct stat status {};
  if (fstat(file.fd(), &status) != 0) throw errno_error("cannot examine {}", file.name());
  return status;
}

bool leads_nowhere(int code) {
  return code == ENOENT || code == ENOTDIR || code == ELOOP || code == ENAMETOOLONG;
}

// 0 if nothing is there, or if the call fails with `also_absent`.
mode_t type_of(const std::string& path, int flags, int also_absent = ENOENT) {
  struct stat status {};
  if (fstatat(AT_FDCWD, path.c_str(), &status, flags) == 0) return status.st_mode & S_IFMT;
  if (leads_nowhere(errno) || errno == also_absent) return 0;
  throw errno_error("cannot examine {}", printable(path));
}

// Leaves errno 0 if these are all.
std::vector<std::string> names_in(DIR* folder) {
  std::vector<std::string> names;
  for (const dirent* entry = nullptr; errno = 0, (entry = readdir(folder)) != nullptr;) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  return names;
}

bool remove_at(int parent, const char* name) {
  if (unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno == ENOENT) return true;
  if (errno == ENOTDIR) return unlinkat(parent, name, 0) == 0;
  if (errno != ENOTEMPTY && errno != EEXIST) return false;

  fchmodat(parent, name, 0700, AT_SYMLINK_NOFOLLOW);
  const int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  DIR* const folder = fd < 0 ? nullptr : fdopendir(fd);
  if (folder == nullptr) return false;
  for (const std::string& child : names_in(folder)) remove_at(fd, child.c_str());
  closedir(folder);
  return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

}  // namespace

void Fd::reset() {
  if (fd_ >= 0) close(release());
}

File File::open(const std::string& path) {
  return path == "-" ? standard_stream(STDIN_FILENO, "standard input") : open_as(path, O_RDONLY, 0, "open");
}

File File::create(const std::string& path, unsigned mode) {
  if (path != "-") return open_as(path, O_WRONLY | O_CREAT | O_TRUNC, mode, "create");
  File file = standard_stream(STDOUT_FILENO, "standard output");
  file.is_standard_output_ = true;
  return file;
}

File File::append_to(const std::string& path, unsigned mode) {
  return open_as(path, O_WRONLY | O_CREAT | O_APPEND, mode, "open");
}

File File::temporary(const std::string& folder) {
  std::string path = folder + "/pipes-spill-XXXXXX";
  Fd fd(::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  if (!fd && (fd = Fd(mkostemp(path.data(), O_CLOEXEC)))) unlink(path.c_str());  // NFS has no O_TMPFILE.
  if (!fd) throw errno_error("cannot create a temporary file in {}", folder);
  return {std::move(fd), "a temporary file in " + folder};
}

size_t File::read(char* into, size_t capacity) {
  const ssize_t size = TEMP_FAILURE_RETRY(::read(fd(), into, capacity));
  if (size < 0) throw errno_error("cannot read {}", name_);
  return static_cast<size_t>(size);
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(::write(fd(), bytes.data(), bytes.size()));
    if (size < 0 && errno == EPIPE && is_standard_output_) throw OutputClosed();
    if (size < 0) throw errno_error("cannot write {}", name_);
    bytes.remove_prefix(static_cast<size_t>(size));
  }
}

void File::finish() {
  if (fd_ && close(fd_.release()) != 0) throw errno_error("cannot write {}", name_);
}

size_t File::read_at(uint64_t offset, char* into, size_t size) const {
  size_t done = 0;
  while (done < size) {
    const ssize_t more = TEMP_FAILURE_RETRY(pread(fd(), into + done, size - done, offset + done));
    if (more < 0) throw errno_error("cannot read {} at byte {}", name_, offset + done);
    if (more == 0) break;
    done += static_cast<size_t>(more);
  }
  return done;
}

void File::write_at(uint64_t offset, std::string_view bytes) const {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t more = TEMP_FAILURE_RETRY(pwrite(fd(), &bytes[done], bytes.size() - done, offset + done));
    if (more < 0) throw errno_error("cannot write {}", name_);
    done += static_cast<size_t>(more);
  }
}

uint64_t File::size() const { return static_cast<uint64_t>(status_of(*this).st_size); }

bool File::is_regular() const { return S_ISREG(status_of(*this).st_mode); }

bool File::is_terminal() const { return isatty(fd()) == 1; }

std::string read_file(const std::string& path) {
  File file = File::open(path);
  StringSink contents;
  copy_bytes(file, contents);
  return std::move(contents.bytes);
}

void write_file(const std::string& path, std::string_view bytes, unsigned mode) {
  File file = File::create(path, mode);
  file.write(bytes);
  file.finish();
}

std::string read_kernel_file(const std::string& path) {
  char text[4096];
  const Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const ssize_t size = fd ? ::read(fd.get(), text, sizeof text) : 0;
  return std::string(trim({text, static_cast<size_t>(std::max<ssize_t>(size, 0))}));
}

bool path_exists(const std::string& path) { return type_of(path, AT_SYMLINK_NOFOLLOW) != 0; }
bool is_real_folder(const std::string& path) { return type_of(path, AT_SYMLINK_NOFOLLOW) == S_IFDIR; }
bool is_folder(const std::string& path) { return type_of(path, 0) == S_IFDIR; }
bool is_regular_file(const std::string& path) { return type_of(path, 0) == S_IFREG; }
bool is_visible(const std::string& path) { return type_of(path, AT_SYMLINK_NOFOLLOW, EACCES) != 0; }
bool is_visible_file(const std::string& path) { return type_of(path, 0, EACCES) == S_IFREG; }

std::vector<std::string> list_folder(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  std::vector<std::string> names = folder ? names_in(folder.get()) : std::vector<std::string>();
  if (errno != 0) throw errno_error("cannot list {}", path);
  std::sort(names.begin(), names.end());
  return names;
}

void make_folders(const std::string& path, unsigned mode) {
  int result = mkdir(path.c_str(), mode);
  if (result != 0 && errno == ENOENT && parent_path(path) != path) {
    make_folders(parent_path(path), mode);
    result = mkdir(path.c_str(), mode);
  }
  if (result == 0) return;
  const int code = errno;
  if (!is_visible(path) || !is_folder(path))
    throw Error("cannot make the folder {}: {}", path, describe_errno(code));
}

void check_can_write_in(const std::string& path) {
  std::string nearest = path;
  while (!is_visible(nearest) && nearest != ".") nearest = parent_path(nearest);
  if (access((nearest + "/.").c_str(), W_OK | X_OK) != 0)
    throw errno_error("cannot make {} {}", nearest == path ? "a folder in" : "the folder", path);
}

bool remove_tree(const std::string& path) noexcept { return remove_at(AT_FDCWD, path.c_str()); }

void rename_path(const std::string& from, const std::string& to) {
  if (rename(from.c_str(), to.c_str()) != 0) throw errno_error("cannot rename {} to {}", from, to);
}

std::string absolute_path(std::string_view path) {
  std::string whole(path);
  if (!path.starts_with('/')) {
    char current[PATH_MAX];
    if (getcwd(current, sizeof current) == nullptr) throw errno_error("cannot find the current folder");
    whole = fmt::format("{}/{}", current, path);
  }
  std::string folded;
  for (const std::string_view name : split(whole, "/")) {
    if (name == "..") {
      folded.resize(std::min(folded.size(), folded.rfind('/')));
    } else if (!name.empty() && name != ".") {
      (folded += '/') += name;
    }
  }
  return folded.empty() ? "/" : folded;
}

std::optional<std::string> real_path(const std::string& path) {
  char resolved[PATH_MAX];
  if (realpath(path.c_str(), resolved) != nullptr) return resolved;
  if (leads_nowhere(errno)) return std::nullopt;
  throw errno_error("cannot examine {}", printable(path));
}

std::string base_name(std::string_view path) {
  while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
  return std::string(path.substr(path.rfind('/') + 1));
}

std::string parent_path(std::string_view path) {
  while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, std::max<size_t>(slash, 1)));
}

std::string default_temporary_folder() {
  const char* const folder = std::getenv("TMPDIR");
  return absolute_path(folder != nullptr && *folder != '\0' ? folder : "/tmp");
}

}  // namespace pipes
