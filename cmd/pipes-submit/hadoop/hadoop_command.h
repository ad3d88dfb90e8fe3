// Makes a Tool take the command line of `mapred streaming` and `mapred pipes`, and log and exit as they do.
//
//   pipes::Tool tool("pipes-submit", "...");
//   pipes::HadoopCommand hadoop(tool);
//   tool.flag("--dry-run", dry_run, "...");
//   return tool.run(argc, argv, [&](pipes::Invocation& call) {
//     const pipes::Submission job = hadoop.submission(call);
//     if (job.verb != pipes::Verb::kRunJob) return pipes::run_typed_bytes_verb(job);
//     return hadoop.conclude(job, run_job(job));
//   });
#pragma once

#include <string>

#include "hadoop/hadoop_flags.h"
#include "tool/tool.h"

namespace pipes {

struct Submission {
  Verb verb = Verb::kRunJob;
  Configuration settings;
  Words inputs;        // As typed; each is a comma list of globs. For dumptb, its PATH.
  std::string output;  // As typed. For loadtb, its PATH.
  bool background = false;
  bool verbose = false;
  bool debug = false;
};

class HadoopCommand final : public Dialect {
 public:
  explicit HadoopCommand(Tool& tool);

  // Throws UsageError if a required flag is missing. A job that `resumes` needs none.
  Submission submission(const Invocation& call, bool resumes = false) const;

  // Logs the last lines of a job that ran, and returns the exit status.
  int conclude(const Submission& job, bool succeeded) const;

  Words take(const Words& words, const Command& ours) override;
  void apply(Configuration& settings) override;
  void write_log(const LogRecord& record) override;
  // UsageError gives 1. Any other is a refusal at submission, which gives 5 in Streaming and 1 in Pipes.
  int report(const std::exception& error) override;

  const HadoopLine& line() const { return line_; }

  // The value of --runner, if any. With "hadoop" the flags are not turned into settings.
  std::string runner;

 private:
  HadoopLine line_;
};

// What -verbose prints on standard output.
std::string verbose_lines(const Submission& job);

}  // namespace pipes
