#pragma once

#include <memory>
#include <string>
#include <vector>

#include "job/job.h"
#include "storage/storage.h"

namespace pipes {

inline constexpr std::string_view kSuccess = "_SUCCESS";

// The end of an OutputFolder whose destination is on a server. Tasks write to this machine; when all have
// succeeded their files go to a hidden folder beside the destination, which one rename puts in place. So
// nothing is on the server, and nothing can be left there, until the job's last step.
class RemoteOutput {
 public:
  // Throws Error if `uri` is taken or cannot be written. The arguments are as OutputFolder's; with
  // `may_exist`, files are added to a folder that is there. `job` must outlive it.
  RemoteOutput(Job& job, std::string uri, bool overwrite, bool may_exist,
               const std::vector<std::string>& needed);

  // Gives the destination the contents of a local folder. Throws Cancelled if the job is stopped meanwhile.
  void publish(const std::string& folder, bool marks_success);

 private:
  void check_replaceable(const FileStatus& folder, const std::vector<std::string>& needed) const;
  void upload_tree(const std::string& folder, const std::string& uri) const;
  void upload_file(const std::string& path, const std::string& uri) const;
  void put_in_place(const std::string& whole) const;
  void merge(const std::string& from, const std::string& to) const;

  Job& job_;
  const std::string uri_;
  const std::shared_ptr<Storage> storage_;
  const bool may_exist_;
  bool replaces_ = false;
  std::string staging_;
};

}  // namespace pipes
