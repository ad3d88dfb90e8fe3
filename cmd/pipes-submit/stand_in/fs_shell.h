// `hadoop fs`, with the output, messages and statuses of Hadoop's FsShell.
#pragma once

#include <sys/stat.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "storage/storage.h"
#include "tool/tool.h"

namespace pipes {

// The stand-in's own folder in the root. No verb lists, matches or touches it.
inline constexpr std::string_view kStandInHomeName = ".pipes-stand-in";

// `words` are generic options, a verb such as "-ls", and its arguments. Returns the exit status.
int run_fs_shell(Words words);

struct FsPath {
  std::string shown;  // In the form that the user typed.
  std::string uri;
  std::optional<FileStatus> status;  // Nothing if it does not exist.

  bool is_folder() const { return status && status->is_folder; }
};

// Wrong usage of a verb, which ends it with its usage line and status 255.
class FsUsageError : public UsageError {
 public:
  using UsageError::UsageError;
};

// "`PATH': REASON"
Error fs_error(const FsPath& path, std::string_view reason);

// One run of a verb.
class FsCall {
 public:
  enum class Side { kHdfs, kLocal };  // Where a path with no scheme is.
  using Visit = std::function<void(const FsPath&)>;

  FsCall(std::string_view verb, Words flags, Words given, Configuration settings)
      : arguments(std::move(given)), verb_(verb), flags_(std::move(flags)), settings_(std::move(settings)) {}

  Words arguments;

  std::string take_first_argument();
  std::string take_last_argument();
  bool has(std::string_view flag) const;
  int status() const { return status_; }
  void fail_quietly() { status_ = 1; }

  // The path itself, never a pattern.
  FsPath find(const std::string& typed, Side side = Side::kHdfs) const;
  FsPath child(const FsPath& folder, const std::string& name) const;
  std::vector<FsPath> children(const FsPath& folder) const;
  // What a path or pattern names, which may be nothing.
  std::vector<FsPath> matches(const std::string& typed, Side side = Side::kHdfs) const;

  // Runs `step`. If it throws, that is reported and makes the status 1, and the verb goes on.
  void attempt(const std::function<void()>& step);
  // The matches of all arguments. One that has none is reported, except by -rm -f.
  std::vector<FsPath> expand(Side side = Side::kHdfs);
  // An attempt at each of those.
  void for_each(const Visit& visit);
  // `path`, and then all that is below it.
  void walk(const FsPath& path, const Visit& visit);

  std::string place(const FsPath& path) const;  // On this machine.
  // The same for a path that is about to change, which must be under the root.
  std::string place_to_change(const FsPath& path) const;
  struct stat examine(const FsPath& path) const;

 private:
  FsPath at(std::string shown, std::string uri) const;

  std::string_view verb_;
  Words flags_;
  Configuration settings_;
  int status_ = 0;
};

// The verbs that read.
void fs_cat(FsCall& call);
void fs_count(FsCall& call);
void fs_du(FsCall& call);
void fs_ls(FsCall& call);
void fs_stat(FsCall& call);
void fs_test(FsCall& call);
void fs_text(FsCall& call);

// The verbs that copy or change.
void fs_chmod(FsCall& call);
void fs_chown(FsCall& call);
void fs_cp(FsCall& call);
void fs_get(FsCall& call);
void fs_getmerge(FsCall& call);
void fs_mkdir(FsCall& call);
void fs_mv(FsCall& call);
void fs_put(FsCall& call);
void fs_rm(FsCall& call);
void fs_rmdir(FsCall& call);
void fs_setrep(FsCall& call);
void fs_touchz(FsCall& call);

}  // namespace pipes
