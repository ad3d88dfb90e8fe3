#pragma once

#include <string>
#include <vector>

#include "job/job.h"
#include "job/remote_output.h"
#include "storage/storage.h"

namespace pipes {

// A job's output, which is staged beside its destination and appears whole, by one rename, or not at all.
class OutputFolder {
 public:
  // Claims `destination`, a path or URI as typed; "-" is standard output. Throws Error if it exists or
  // another job has claimed it. With `overwrite` it may be an earlier job's output, unless that holds one of
  // `needed`. Tells the job where its output goes.
  OutputFolder(Job& job, const std::string& destination, bool overwrite,
               const std::vector<std::string>& needed);

  // Where an attempt may leave its files. Nobody sees them unless the folder is given to assemble().
  std::string folder_for(const AttemptId& attempt) const { return staging_ + "/" + attempt.text(); }

  // Merges `folders`, any of which may not exist. Those that are not from folder_for() are left as they are.
  // Warns if a later one's file replaces an earlier one's, or if an earlier job's part would stay among the
  // new ones.
  void assemble(const std::vector<std::string>& folders);

  // Adds _SUCCESS to what was assembled, and puts it in place.
  void publish();

  // Where publish() leaves the files, even those that it printed.
  std::string local_folder() const { return path_.empty() ? staging_ + "/whole" : path_; }

 private:
  void claim();
  void check_replaceable(const std::vector<std::string>& needed) const;
  void put_in_place(const std::string& whole);

  std::string uri_;
  std::string path_;  // Empty for standard output and for a server.
  std::optional<RemoteOutput> remote_;
  std::string staging_;
  Fd claim_;
  std::vector<FileStatus> earlier_parts_;
  std::shared_ptr<Storage> storage_;
  bool replaces_ = false;
  bool may_exist_ = false;
  bool marks_success_;
};

// Adds the files of `split` to `paths`: by path if they are on this machine, else by URI.
void add_input_paths(const Split& split, const Configuration& conf, std::vector<std::string>& paths);

}  // namespace pipes
