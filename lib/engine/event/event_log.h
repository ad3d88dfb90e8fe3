#pragma once

#include <mutex>

#include "event/event.h"
#include "os/file.h"

namespace pipes {

// A file of events, as lines of JSON. Thread-safe.
class EventLog {
 public:
  // Adds to the file, or makes it for its owner alone.
  explicit EventLog(const std::string& path);

  // Does nothing for an event that is not stored.
  void append(const Event& event);

 private:
  std::mutex mutex_;
  File file_;
};

}  // namespace pipes
