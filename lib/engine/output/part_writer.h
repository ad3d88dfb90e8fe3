#pragma once

#include "job/job.h"
#include "output/committer.h"

namespace pipes {

// Writes an attempt's part-NNNNN, as the job's output format has it. The arguments must outlive it.
class PartWriter final : public RecordSink {
 public:
  PartWriter(const Job& job, OutputCommitter& committer, Attempt& attempt, Schema schema);

  void write(const Batch& batch) override;
  void finish() override;

 private:
  void open();

  const Job& job_;
  OutputCommitter& committer_;
  Attempt& attempt_;
  const Schema schema_;
  const std::optional<std::string> suffix_;
  std::optional<MeasuredSink> part_;
  std::unique_ptr<RecordSink> records_;
};

}  // namespace pipes
