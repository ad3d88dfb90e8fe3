// What a job folder's event log tells, so far. pipes-job(5) has the events.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/counters.h"
#include "event/job_state.h"
#include "recording/secrets.h"

namespace pipes {

// How many of the slowest tasks a report names.
inline constexpr size_t kSlowest = 5;

std::string_view name_of(RunState state);

struct AttemptHistory : AttemptState {
  int64_t duration_ms() const { return std::max<int64_t>(ended_ms - started_ms, 0); }
  std::string input_and_host() const { return host.empty() ? input : input + " on " + host; }

  Counters counters;
  std::string dump_path;  // Empty if there is none.
};

struct TaskCounts {
  int64_t total = 0;
  int64_t succeeded = 0;
  int64_t running = 0;
  int64_t failed = 0;  // Their last attempt did.
  int64_t attempts = 0;
};

// Secret-looking settings are masked in it, wherever their values turn up.
struct JobHistory {
  // Throws UsageError if `folder` is no job folder, and PermanentError if its log is of a later version or
  // is damaged.
  static JobHistory read(const std::string& folder);

  using Attempts = std::vector<const AttemptHistory*>;

  int64_t duration_ms() const { return std::max<int64_t>(ended_ms - started_ms, 0); }

  // For each task that has begun, in order: the attempt that finished it, or else its last.
  Attempts deciding_attempts(Phase phase) const;
  TaskCounts count_tasks(Phase phase) const;

  // Of the deciding attempts, the slowest first.
  Attempts slowest(size_t count) const;

  // The failed attempts, together where the cause looks the same. Each group is in the order of starts.
  std::vector<Attempts> failures() const;

  std::string id;
  std::string name;
  RunState state = RunState::kRunning;
  std::string cause;  // If it failed.
  int64_t started_ms = 0;
  int64_t ended_ms = 0;
  int64_t maps = 0;
  int64_t reduces = 0;
  std::vector<AttemptHistory> attempts;  // In the order of their starts.
  Counters counters;                     // Until the job ends, those of its finished tasks.
  SecretMask::Settings settings;
};

// "3 of 8 done, 2 running, 1 failed; 9 attempts".
std::string describe(const TaskCounts& counts);

// The state, with how much of its input a running attempt has been sent.
std::string describe_state(const AttemptHistory& attempt);

// "map 3, map 4 and 12 more tasks".
std::string describe_tasks(const JobHistory::Attempts& attempts);

// For a terminal. Long lists are cut unless `is_whole`.
std::string job_text(const JobHistory& job, bool is_whole);

// One line.
std::string job_json(const JobHistory& job);

// A page that needs no other file.
std::string job_page(const JobHistory& job);

}  // namespace pipes
