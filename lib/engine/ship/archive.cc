// Unpacking, by libarchive.
#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "os/file.h"
#include "os/shared_library.h"
#include "ship/side_files.h"

namespace pipes {
namespace {

// An archive may expand to the greater of the first two: 1 GiB, or 200 times its own size.
constexpr uint64_t kArchiveAllowanceBytes = uint64_t{1} << 30;
constexpr uint64_t kMaxArchiveRatio = 200;
constexpr uint64_t kMaxArchiveMembers = 1'000'000;

constexpr size_t kPieceBytes = size_t{256} << 10;

struct LibArchive {
  SharedLibrary library{"libarchive.so.13", "-archives"};
  PIPES_IMPORT(archive_read_new);
  PIPES_IMPORT(archive_read_free);
  PIPES_IMPORT(archive_read_support_filter_gzip);
  PIPES_IMPORT(archive_read_support_format_tar);
  PIPES_IMPORT(archive_read_support_format_zip);
  PIPES_IMPORT(archive_read_open_fd);
  PIPES_IMPORT(archive_read_next_header);
  PIPES_IMPORT(archive_read_data);
  PIPES_IMPORT(archive_error_string);
  PIPES_IMPORT(archive_entry_pathname);
  PIPES_IMPORT(archive_entry_hardlink);
  PIPES_IMPORT(archive_entry_symlink);
  PIPES_IMPORT(archive_entry_stat);
};

const LibArchive& lib() {
  static const LibArchive instance;
  return instance;
}

// libarchive converts members' names to the thread's locale, and in the C locale loses those that are not
// ASCII.
class Utf8Locale {
 public:
  Utf8Locale() = default;
  Utf8Locale(const Utf8Locale&) = delete;
  ~Utf8Locale() {
    uselocale(previous_);
    if (utf8_ != nullptr) freelocale(utf8_);
  }

 private:
  locale_t utf8_ = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t previous_ = uselocale(utf8_);
};

// A name in an open folder.
struct Place {
  Fd folder;
  std::string name;
};

// Walks from `root` to the folder that holds `member`, making what is missing and following no link.
Place place_of(const std::string& root, std::string_view member) {
  Place place{Fd(open(root.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)), "."};
  for (const std::string_view part : split(member, "/")) {
    if (part == "..") throw Error("the member {} may lead outside the archive's folder", excerpt(member));
    if (part.empty() || part == ".") continue;
    mkdirat(place.folder.get(), place.name.c_str(), 0777);
    Fd inner(openat(place.folder.get(), place.name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!inner && errno == ENOTDIR)
      throw Error("the member {} leads through a link or a file", excerpt(member));
    if (!inner) throw errno_error("cannot make a folder for {}", excerpt(member));
    place = {std::move(inner), std::string(part)};
  }
  return place;
}

class Unpacker {
 public:
  Unpacker(const std::string& path, std::string folder)
      : file_(File::open(path)),
        folder_(std::move(folder)),
        limit_bytes_(std::max(kArchiveAllowanceBytes, kMaxArchiveRatio * file_.size())) {}

  void run() {
    const Utf8Locale locale;
    lib().archive_read_support_filter_gzip(reader_.get());
    lib().archive_read_support_format_tar(reader_.get());
    lib().archive_read_support_format_zip(reader_.get());
    if (lib().archive_read_open_fd(reader_.get(), file_.fd(), kPieceBytes) != ARCHIVE_OK) fail();
    for (uint64_t members = 1;; ++members) {
      archive_entry* entry = nullptr;
      const int status = lib().archive_read_next_header(reader_.get(), &entry);
      if (status == ARCHIVE_EOF) return;
      if ((status != ARCHIVE_OK && status != ARCHIVE_WARN) || lib().archive_entry_pathname(entry) == nullptr)
        fail();
      if (members > kMaxArchiveMembers)
        throw Error("it has more than the limit of {} members", kMaxArchiveMembers);
      unpack(entry);
    }
  }

 private:
  void unpack(archive_entry* entry) {
    const std::string member = lib().archive_entry_pathname(entry);
    const struct stat& status = *lib().archive_entry_stat(entry);
    const Place place = place_of(folder_, member);
    const int folder = place.folder.get();
    const char* const name = place.name.c_str();
    unlinkat(folder, name, 0);  // A later member replaces an earlier one, and never writes through it.

    int result = 0;
    if (const char* const original = lib().archive_entry_hardlink(entry)) {
      const Place from = place_of(folder_, original);
      result = linkat(from.folder.get(), from.name.c_str(), folder, name, 0);
    } else if (const char* const target = lib().archive_entry_symlink(entry)) {
      result = symlinkat(target, folder, name);
    } else if (S_ISDIR(status.st_mode)) {
      if (mkdirat(folder, name, 0777) != 0 && errno != EEXIST) result = -1;
    } else if (S_ISREG(status.st_mode)) {
      check_room(static_cast<uint64_t>(status.st_size));
      result = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (status.st_mode & 0777) | 0500);
      if (result >= 0) write_member(File(Fd(result), printable(member)), status);
    }
    if (result < 0) throw errno_error("cannot make {}", excerpt(member));
  }

  void write_member(File out, const struct stat& status) {
    while (const la_ssize_t size = lib().archive_read_data(reader_.get(), piece_.data(), piece_.size())) {
      if (size < 0) fail();
      check_room(static_cast<uint64_t>(size));
      written_bytes_ += static_cast<uint64_t>(size);
      out.write({piece_.data(), static_cast<size_t>(size)});
    }
    const timespec times[] = {status.st_mtim, status.st_mtim};  // Python trusts a .pyc by its source's time.
    futimens(out.fd(), times);
    out.finish();
  }

  void check_room(uint64_t size) const {
    if (size > limit_bytes_ - written_bytes_)
      throw Error("it expands past its limit of {} MiB", limit_bytes_ >> 20);
  }

  [[noreturn]] void fail() const {
    const char* const reason = lib().archive_error_string(reader_.get());
    throw Error("{}", reason != nullptr ? excerpt(reason) : "it is damaged");
  }

  const File file_;
  const std::string folder_;
  const uint64_t limit_bytes_;
  uint64_t written_bytes_ = 0;
  std::string piece_ = std::string(kPieceBytes, '\0');
  const std::unique_ptr<archive, int (*)(archive*)> reader_{lib().archive_read_new(),
                                                            lib().archive_read_free};
};

}  // namespace

void unpack_archive(const std::string& path, const std::string& folder) {
  make_folders(folder);
  Unpacker(path, folder).run();
}

}  // namespace pipes
