// File descriptors, and local files and folders by path. Every failure is an Error that names the file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/bytes.h"

namespace pipes {

// Owns a descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    other.reset();
    return *this;
  }
  ~Fd() { reset(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int release() { return std::exchange(fd_, -1); }
  void reset();

 private:
  int fd_ = -1;
};

// An open file, pipe or socket, read and written without a buffer. Children do not inherit it.
class File final : public ByteSource, public ByteSink {
 public:
  File(Fd fd, std::string name) : fd_(std::move(fd)), name_(std::move(name)) {}

  // "-" is standard input.
  static File open(const std::string& path);
  // Creates or empties the file; the umask applies to `mode`. "-" is standard output. A file that the user
  // names is written through storage/new_file.h.
  static File create(const std::string& path, unsigned mode = 0666);
  static File append_to(const std::string& path, unsigned mode = 0666);
  // A file with no name, which vanishes when it is closed.
  static File temporary(const std::string& folder);

  size_t read(char* into, size_t capacity) override;
  // Throws OutputClosed if this is standard output, and its reader has gone.
  void write(std::string_view bytes) override;
  // Closes the file, and reports a write that failed late.
  void finish() override;
  // For what is not the tool's data, such as a report: a reader that has gone is then an Error too.
  void require_reader() { is_standard_output_ = false; }

  // These leave the file's position alone, so threads may share it. read_at is short only at the end.
  size_t read_at(uint64_t offset, char* into, size_t size) const;
  void write_at(uint64_t offset, std::string_view bytes) const;

  int fd() const { return fd_.get(); }
  const std::string& name() const { return name_; }
  uint64_t size() const;
  bool is_regular() const;
  bool is_terminal() const;

 private:
  Fd fd_;
  std::string name_;
  bool is_standard_output_ = false;
};

std::string read_file(const std::string& path);
void write_file(const std::string& path, std::string_view bytes, unsigned mode = 0666);

// The first 4 KiB of a file under /proc or /sys, trimmed. Empty if it is not there.
std::string read_kernel_file(const std::string& path);

// These answer "no" only if the path leads nowhere. Any other failure to look is an Error.
// Whether anything has that name, even a dangling link.
bool path_exists(const std::string& path);
// Whether it is a folder, and no link to one.
bool is_real_folder(const std::string& path);
// These two follow links.
bool is_folder(const std::string& path);
bool is_regular_file(const std::string& path);
// As path_exists and is_regular_file, for a guess such as a word of a command: what is forbidden is absent.
bool is_visible(const std::string& path);
bool is_visible_file(const std::string& path);

// The names in a folder, sorted.
std::vector<std::string> list_folder(const std::string& path);

// Makes the missing parents too. The folder may exist.
void make_folders(const std::string& path, unsigned mode = 0777);

// Throws Error if make_folders(path), or making a file in that folder, is bound to fail. Changes nothing.
void check_can_write_in(const std::string& path);

// Removes a file or a whole folder, read-only ones too, following no link. Returns whether it is gone.
bool remove_tree(const std::string& path) noexcept;

// Replaces a file at `to`.
void rename_path(const std::string& from, const std::string& to);

// Absolute, with ".", ".." and "//" folded away as text; links are not resolved.
std::string absolute_path(std::string_view path);
// With links resolved too. Nothing, with errno set, if the path leads nowhere.
std::optional<std::string> real_path(const std::string& path);
std::string base_name(std::string_view path);
std::string parent_path(std::string_view path);

// TMPDIR, or else /tmp.
std::string default_temporary_folder();

}  // namespace pipes
