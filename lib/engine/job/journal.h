// Appends to one file from several machines are not safe on NFS. So each process that runs tasks for a
// submitter writes a journal of its own in the job folder's journals/, and the submitter alone copies their
// events into events.jsonl.
//
// A journal is lines of JSON: "journal-started" with a version, the events of attempts, "log" for what the
// process would have shown, and "journal-ended" unless it was killed.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "job/job_folder.h"

namespace pipes {

// While it lives, the events of `folder` and this process's log go to a new journal.
class Journal {
 public:
  explicit Journal(JobFolder& folder);
  Journal(const Journal&) = delete;
  ~Journal();

 private:
  JobFolder& folder_;
};

// The submitter's side.
class JournalReader {
 public:
  using Take = std::function<void(const Json& event)>;

  // Gives `take` each event that the folder's own log has already.
  JournalReader(JobFolder& folder, const Take& take);

  // Copies the events that are new to the folder's log, with their "journal" and "host", and gives each to
  // `take`. Shows what their writers logged. Throws Error for a journal of another version.
  void read(const Take& take);

 private:
  struct Position {
    uint64_t offset = 0;
    uint64_t events_copied_before = 0;  // By an earlier submitter.
    std::string host;
    bool has_ended = false;
  };

  void take_event(const std::string& name, Position& position, Json& event, const Take& take);

  JobFolder& folder_;
  std::map<std::string, Position> positions_;
};

}  // namespace pipes
