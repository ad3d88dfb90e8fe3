// Where a job's input and output live, behind one interface. Files are named by Hadoop's URIs, which are
// not escaped: "file:/my data/100%.txt".
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "conf/configuration.h"

namespace pipes {

// The folder that plays HDFS, if any. Bare paths and hdfs: URIs then land under it.
inline constexpr std::string_view kStandInRootKey = "pipes.stand-in.root";

struct FileStatus {
  std::string uri;
  bool is_folder = false;
  uint64_t size = 0;
  int64_t modified_ns = 0;  // Since 1970.
  uint64_t block_size = 0;
};

// Any thread may call it. Failures are Errors that name the URI.
class Storage {
 public:
  virtual ~Storage() = default;

  // Nothing if there is no such file. Links are followed.
  virtual std::optional<FileStatus> status(const std::string& uri) = 0;

  // A folder's entries by name, without dangling links.
  virtual std::vector<FileStatus> list(const std::string& uri) = 0;

  // Reads from `offset` to the end of the file.
  virtual std::unique_ptr<ByteSource> open(const std::string& uri, uint64_t offset) = 0;

  // The path on this machine, if the file has one. The file need not exist.
  virtual std::optional<std::string> local_path(const std::string& uri) = 0;
};

// The absolute URI of a path or URI as a user typed it, under fs.defaultFS.
std::string qualify(std::string_view path, const Configuration& conf);

// The storage that holds a qualified URI. Throws UsageError for a scheme that we do not have.
std::shared_ptr<Storage> storage_for(std::string_view uri, const Configuration& conf);

}  // namespace pipes
