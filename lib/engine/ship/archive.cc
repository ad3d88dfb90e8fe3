// Unpacking, by libarchive.
#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <exception>
#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "format/codec.h"
#include "loader/shared_library.h"
#include "os/file.h"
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
  PIPES_IMPORT(archive_read_support_format_tar);
  PIPES_IMPORT(archive_read_support_format_zip);
  PIPES_IMPORT(archive_read_open);
  PIPES_IMPORT(archive_read_open_fd);
  PIPES_IMPORT(archive_read_next_header);
  PIPES_IMPORT(archive_read_data_block);
  PIPES_IMPORT(archive_read_header_position);
  PIPES_IMPORT(archive_filter_bytes);
  PIPES_IMPORT(archive_format);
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
  if (!place.folder) throw errno_error("cannot open {}", printable(root));
  for (const std::string_view part : split(member, "/")) {
    if (part == "..") throw Error("the member {} may lead outside the archive's folder", excerpt(member));
    if (part.empty() || part == ".") continue;
    if (mkdirat(place.folder.get(), place.name.c_str(), 0777) != 0 && errno != EEXIST)
      throw errno_error("cannot make a folder for {}", excerpt(member));
    Fd inner(openat(place.folder.get(), place.name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!inner && errno == ENOTDIR)
      throw Error("the member {} leads through a link or a file", excerpt(member));
    if (!inner) throw errno_error("cannot make a folder for {}", excerpt(member));
    place = {std::move(inner), std::string(part)};
  }
  return place;
}

// libarchive's own gzip filter ignores the checksum and the length, so it is given plain bytes. As gzip does,
// this passes over what follows the last stream, such as the zeros with which bsdtar pads.
class Gunzip {
 public:
  static constexpr std::string_view kMagic = "\x1f\x8b";

  explicit Gunzip(ByteSource& source) : input_(source) {}

  // Empty at the end. Valid until the next call.
  std::string_view read() {
    while (true) {
      if (!in_stream_) {
        if (!input_.require(kMagic.size()) || !input_.view().starts_with(kMagic)) return {};
        decoder_->reset();
      }
      const uint64_t before = input_.position();
      const Decoder::Step step = decoder_->decode(input_, piece_);
      in_stream_ = !step.ended;
      if (step.produced > 0) return {piece_.data(), step.produced};
      if (in_stream_ && input_.position() == before && !input_.fill()) throw Error("it is cut short");
    }
  }

 private:
  InputBuffer input_;
  const std::unique_ptr<Decoder> decoder_ = codec_by_suffix(".gz")->make_decoder();
  std::string piece_ = std::string(kPieceBytes, '\0');
  bool in_stream_ = false;
};

std::string bytes_at(const File& file, uint64_t offset, size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(file.read_at(offset, bytes.data(), size));
  return bytes;
}

// Whether it ends with a zip's last record, that record's comment, and at most padding.
bool ends_as_zip(const File& file) {
  constexpr size_t kRecordBytes = 22;
  const uint64_t size = std::min<uint64_t>(file.size(), kPieceBytes);
  const std::string tail = bytes_at(file, file.size() - size, size);
  const size_t at = tail.rfind("PK\5\6");
  if (at == std::string::npos || at + kRecordBytes > tail.size()) return false;
  const auto byte = [&](size_t offset) { return size_t{static_cast<unsigned char>(tail[at + offset])}; };
  const size_t end = at + kRecordBytes + byte(20) + 256 * byte(21);
  return end <= tail.size() &&
         tail.find_first_not_of(std::string_view("\0\r\n", 3), end) == std::string::npos;
}

class ArchiveUnpacker {
 public:
  ArchiveUnpacker(const std::string& path, std::string folder)
      : file_(File::open(path)),
        folder_(std::move(folder)),
        limit_bytes_(std::max(kArchiveAllowanceBytes, kMaxArchiveRatio * file_.size())) {}

  void run() {
    const Utf8Locale locale;
    lib().archive_read_support_format_tar(reader_.get());
    lib().archive_read_support_format_zip(reader_.get());
    if (bytes_at(file_, 0, Gunzip::kMagic.size()) == Gunzip::kMagic) gunzip_.emplace(file_);
    if ((gunzip_ ? lib().archive_read_open(reader_.get(), this, nullptr, read_plain, nullptr)
                 : lib().archive_read_open_fd(reader_.get(), file_.fd(), kPieceBytes)) != ARCHIVE_OK)
      fail();
    for (uint64_t members = 1;; ++members) {
      archive_entry* entry = nullptr;
      const int status = lib().archive_read_next_header(reader_.get(), &entry);
      if (status == ARCHIVE_EOF) return check_end();
      // Other warnings are about names that are not UTF-8, or about owners and attributes, which are not
      // kept.
      const bool is_harmless = status == ARCHIVE_WARN && reason().find("malformed") == std::string_view::npos;
      if ((status != ARCHIVE_OK && !is_harmless) || lib().archive_entry_pathname(entry) == nullptr) fail();
      if (members > kMaxArchiveMembers)
        throw Error("it has more than the limit of {} members", kMaxArchiveMembers);
      unpack(entry);
    }
  }

 private:
  // No exception may pass through libarchive.
  static la_ssize_t read_plain(archive*, void* data, const void** bytes) {
    auto* const self = static_cast<ArchiveUnpacker*>(data);
    try {
      const std::string_view piece = self->gunzip_->read();
      *bytes = piece.data();
      return std::ssize(piece);
    } catch (...) {
      if (!self->gzip_failure_) self->gzip_failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  // libarchive takes a cut between two members for the end, and stops before gzip's checksum.
  void check_end() {
    constexpr int64_t kTarEndBytes = 1024;
    if (gzip_failure_) fail();
    while (gunzip_ && !gunzip_->read().empty()) {
    }
    archive* const reader = reader_.get();
    const bool is_whole =
        (lib().archive_format(reader) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP
            ? gunzip_ || ends_as_zip(file_)
            : lib().archive_filter_bytes(reader, 0) - lib().archive_read_header_position(reader) >=
                  kTarEndBytes;
    if (!is_whole) throw Error("it is cut short or damaged: the mark of its end is missing");
  }

  void unpack(archive_entry* entry) {
    const std::string member = lib().archive_entry_pathname(entry);
    const struct stat& status = *lib().archive_entry_stat(entry);
    const char* const original = lib().archive_entry_hardlink(entry);
    if (original != nullptr && original == member) return;  // tar was given the same file twice.
    const Place place = place_of(folder_, member);
    const int folder = place.folder.get();
    const char* const name = place.name.c_str();
    unlinkat(folder, name, 0);  // A later member replaces an earlier one, and never writes through it.

    int result = 0;
    if (original != nullptr) {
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
    } else if (status.st_size > 0) {  // libarchive would not give them.
      throw Error("the member {} has bytes, but is marked as a device or a socket", excerpt(member));
    }
    if (result < 0) throw errno_error("cannot make {}", excerpt(member));
  }

  // A sparse member's holes stay holes.
  void write_member(File out, const struct stat& status) {
    uint64_t length = status.st_size;  // A zip may give it only after the data.
    while (true) {
      const void* bytes = nullptr;
      size_t size = 0;
      la_int64_t offset = 0;
      const int result = lib().archive_read_data_block(reader_.get(), &bytes, &size, &offset);
      if (result == ARCHIVE_EOF) break;
      if (result != ARCHIVE_OK || offset < 0) fail();
      check_room(length = std::max<uint64_t>(length, static_cast<uint64_t>(offset) + size));
      out.write_at(offset, {static_cast<const char*>(bytes), size});
    }
    written_bytes_ += length;
    if (ftruncate(out.fd(), static_cast<off_t>(length)) != 0)
      throw errno_error("cannot write {}", out.name());
    const timespec times[] = {status.st_mtim, status.st_mtim};  // Python trusts a .pyc by its source's time.
    futimens(out.fd(), times);
    out.finish();
  }

  void check_room(uint64_t size) const {
    if (size > limit_bytes_ - written_bytes_)
      throw Error("it expands past its limit of {} MiB", limit_bytes_ >> 20);
  }

  std::string_view reason() const {
    const char* const text = lib().archive_error_string(reader_.get());
    return text != nullptr ? text : "it is damaged";
  }

  [[noreturn]] void fail() const {
    if (gzip_failure_) std::rethrow_exception(gzip_failure_);
    throw Error("{}", excerpt(reason()));
  }

  File file_;
  const std::string folder_;
  const uint64_t limit_bytes_;
  uint64_t written_bytes_ = 0;
  std::optional<Gunzip> gunzip_;
  std::exception_ptr gzip_failure_;
  const std::unique_ptr<archive, int (*)(archive*)> reader_{lib().archive_read_new(),
                                                            lib().archive_read_free};
};

}  // namespace

void unpack_archive(const std::string& path, const std::string& folder) {
  make_folders(folder);
  ArchiveUnpacker(path, folder).run();
}

}  // namespace pipes
