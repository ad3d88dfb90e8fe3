#pragma once

#include <string>
#include <vector>

#include "base/counters.h"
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
  explicit JobContext(Keeper& its_keeper) : keeper(its_keeper) {
    log.set_writer([this](const LogRecord& record) { outer_log_.write(record); });
  }
  JobContext(const JobContext&) = delete;
  ~JobContext() {
    if (!scratch_folder.empty()) keeper.remove_soon(scratch_folder);
  }

  void check_stop() const {
    if (stop.is_raised()) throw Cancelled();
  }

  Keeper& keeper;
  Log log;
  Flag stop;
  const Counters no_counters;  // Each attempt starts from a copy, and so shares the names with the others.
  std::atomic<uint64_t> piece_count = 0;  // Names the folders of attempts' further processes.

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
