#pragma once

#include <string>
#include <vector>

#include "base/log.h"
#include "os/channel.h"
#include "os/process.h"
#include "ship/side_files.h"

namespace pipes {

// All that one job's attempts share and change, so that a process can run several jobs, in turn or at once.
// The thread that makes it writes to its log until it is destroyed.
class JobContext {
 public:
  // The log starts by passing its records to this thread's. `its_keeper` must outlive the context.
  explicit JobContext(Keeper& its_keeper);
  JobContext(const JobContext&) = delete;
  ~JobContext();

  // Throws Cancelled if `stop` has been raised.
  void check_stop() const;

  Keeper& keeper;
  Log log;
  Flag stop;

  // The Job fills these in, before any attempt starts.
  std::string scratch_folder;  // Goes when the context does.
  std::string home_folder;     // Where the job was submitted.
  std::vector<SideFile> links;
  std::vector<std::string> shipped_files;  // Where those on this machine came from.

 private:
  Log& outer_log_ = current_log();
  const LogScope scope_{log};
};

}  // namespace pipes
