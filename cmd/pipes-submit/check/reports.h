// What a checked job came to, and how the user and a CI system are told of it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "run/request.h"

namespace pipes {

// What one check found.
struct Verdict {
  std::string name;
  bool passed = true;
  std::string message;  // One or more lines, safe for a terminal.
  double seconds = 0;
};

struct CheckReport {
  std::string name;
  JobResult job;  // Of a job that was refused, only the cause.
  int64_t started_ms = 0;
  double job_seconds = 0;
  double map_seconds = 0;
  std::vector<std::string> hazards;
  std::vector<Verdict> verdicts;
  std::vector<std::string> unrun_checks;  // Because the job failed.
  std::optional<uint64_t> shake_seed;
  std::vector<std::string> depends_on;
  bool has_lost_report = false;

  bool passed() const;
};

// The job is one test case, and each check is another.
std::string junit_xml(const CheckReport& report);

std::string summary_json(const CheckReport& report);

// On standard error. With `quiet`, only those that failed.
void print_verdicts(const CheckReport& report, bool quiet);

}  // namespace pipes
