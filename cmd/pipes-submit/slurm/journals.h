#pragma once

#include <functional>
#include <map>

#include "event/event.h"
#include "folder/job_folder.h"

namespace pipes {

// Follows the journals of the processes that run a job's tasks, so that the submitter alone writes
// events.jsonl.
class JournalReader {
 public:
  using Take = std::function<void(const Event&)>;

  // Gives `recall` each event that an earlier submitter copied from a journal, and the stops that it
  // recorded.
  JournalReader(const JobFolder& folder, const Take& recall);

  // Gives `take` the events of attempts that are new, with their journal and host, and shows what their
  // writers logged. Throws Error for a journal that is damaged or of another version.
  void read(const Take& take);

 private:
  struct Position {
    uint64_t offset = 0;
    uint64_t events_copied_before = 0;  // By an earlier submitter.
    std::string host;
    bool has_ended = false;
  };

  const std::string folder_;
  std::map<std::string, Position> positions_;
};

}  // namespace pipes
