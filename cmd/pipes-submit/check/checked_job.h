// A job with the checks of a smoke test around it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "check/expect.h"
#include "check/reports.h"
#include "check/shake.h"

namespace pipes {

struct CheckOptions {
  ExpectedOutput output;
  std::vector<ExpectedCounter> counters;
  bool is_strict = false;
  double timeout_seconds = 0;  // 0 is none.
  bool shakes = false;
  ShakeOptions shake;
  std::string junit_path;
  std::string summary_path;

  // Throws UsageError if these do not go together, or with a job whose -output is `job_output`.
  void check_combination(std::string_view job_output) const;
};

class CheckedJob {
 public:
  using Runner = std::function<JobResult(const JobRequest&, JobContext&)>;

  // Both must outlive it.
  CheckedJob(const CheckOptions& options, JobContext& context) : options_(options), context_(context) {}

  // Runs the job, which --strict and --timeout fail before its output is published. If it is refused, the
  // report files say so and the exception passes.
  const JobResult& run(JobRequest request, const Runner& runner);

  // After run(): makes the checks that need the job's result, and writes the report files.
  const CheckReport& judge();

 private:
  JobResult run_in_time(JobRequest request, JobContext& context, const Runner& runner);
  void check(const std::string& name, const std::function<Verdict()>& make_verdict);
  Verdict shake_job();
  void write_reports() const;

  const CheckOptions& options_;
  JobContext& context_;
  CheckReport report_;
};

}  // namespace pipes
