// Files that are written by name, and end up whole or as they were.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/file.h"

namespace pipes {

// The next contents of `path`. They are written out of sight beside it, and only finish() gives them the
// name, so a failure or a kill leaves what was there. An older file's mode is kept and a link is followed.
//
// "-", a device, a FIFO and a path such as /dev/fd/3 hold nothing to keep, and are written straight to.
class NewFile final : public ByteSink {
 public:
  // The umask applies to `mode`. Throws Error if the file could never take the name.
  explicit NewFile(const std::string& path, unsigned mode = 0666);
  NewFile(const NewFile&) = delete;
  ~NewFile() override;

  void write(std::string_view bytes) override { file_->write(bytes); }

  // Syncs the bytes first if they replace older ones.
  void finish() override;

  // The same, but returns only once the bytes and the name would survive a power cut.
  void finish_synced();

  // Gives the name to what has been written so far. It is for a recording, which must be good up to wherever
  // a kill cuts it.
  void publish_early();

  File& file() { return *file_; }

 private:
  void name_hidden_file();
  void take_name();

  std::optional<File> file_;
  std::string target_;  // Empty if the file is written straight to.
  std::string hidden_;  // Empty while the file has no name.
};

// If `path` is "-", a reader that has gone is an Error.
void replace_file(const std::string& path, std::string_view bytes, unsigned mode = 0666);

// Throws UsageError if one of `paths`, which `option` named, is a read-only file, or under any name one of
// `inputs`. Among those, "-" is standard input.
void check_may_replace(std::string_view option, const std::vector<std::string>& paths,
                       const std::vector<std::string>& inputs);

}  // namespace pipes
