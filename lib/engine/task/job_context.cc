#include "task/job_context.h"

namespace pipes {

JobContext::JobContext(Keeper& its_keeper) : keeper(its_keeper) {
  log.set_writer([this](const LogRecord& record) { outer_log_.write(record); });
}

JobContext::~JobContext() {
  if (!scratch_folder.empty()) keeper.remove_soon(scratch_folder);
}

void JobContext::check_stop() const {
  if (stop.is_raised()) throw Cancelled();
}

}  // namespace pipes
