#include "event/event_log.h"

namespace pipes {

EventLog::EventLog(const std::string& path) : file_(File::append_to(path, 0600)) {
  if (file_.size() > 0) file_.write("\n");  // The last line may have been cut by a kill.
}

void EventLog::append(const Event& event) {
  const std::string line = to_json_line(event);
  const std::lock_guard lock(mutex_);
  file_.write(line);
}

}  // namespace pipes
