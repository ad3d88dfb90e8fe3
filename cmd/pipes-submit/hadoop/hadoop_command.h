// Makes a Tool take the command line of `mapred streaming` and `mapred pipes`, and log and exit as they do.
#pragma once

#include <chrono>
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

class HadoopCommand final : public Emulation {
 public:
  explicit HadoopCommand(Tool& tool) : tool_(tool) { tool.emulate(*this); }

  // Throws UsageError if a required flag is missing. A job that `resumes` needs none.
  Submission submission(const Invocation& call, bool resumes = false) const;

  // Logs the last lines of a job that ran, and returns the exit status.
  int conclude(const Submission& job, bool succeeded) const;

  std::vector<OptionRow> flag_rows() const override { return hadoop_flag_rows(); }
  Words take_flags(Words words) override;
  void apply_flags(Configuration& settings) override;
  void write_log(const LogRecord& record) override;
  // UsageError gives 1. Any other is a refusal at submission, which gives 5 in Streaming and 1 in Pipes.
  int report(const std::exception& error) override;

  const HadoopLine& line() const { return line_; }

  // The value of --runner, if any. With "hadoop" the flags are not turned into settings.
  std::string runner;

 private:
  const Tool& tool_;
  HadoopLine line_;
};

// What -verbose prints on standard output.
std::string verbose_lines(const Submission& job);

// "2025-01-31 12:00:00,123 INFO mapreduce.Job: MESSAGE\n", in local time: what wrappers such as mrjob parse.
std::string format_hadoop_log(const LogRecord& record, std::chrono::system_clock::time_point time);

// Streaming's dumptb and loadtb. Returns the exit status: 0, or 255 if loadtb's path exists.
int run_typed_bytes_verb(const Submission& submission);

}  // namespace pipes
