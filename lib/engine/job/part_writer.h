#pragma once

#include <memory>
#include <optional>
#include <string>

#include "format/output_format.h"
#include "job/tasks.h"

namespace pipes {

// Gives `attempt` the folder in which it may leave files for the job's output. The folder need not exist yet.
void set_output_folder(Attempt& attempt, const std::string& folder);

// Writes an attempt's part-NNNNN in `folder`, as the job's output format has it.
class PartWriter final : public RecordSink {
 public:
  PartWriter(const OutputFormat& format, Attempt& attempt, std::string folder, Schema schema);

  void write(const Batch& batch) override;
  void finish() override;

 private:
  void open();

  const OutputFormat& format_;
  Attempt& attempt_;
  const std::string folder_;
  const Schema schema_;
  const bool is_ours_to_write_;
  const std::optional<std::string> suffix_;
  std::optional<File> file_;
  std::unique_ptr<RecordSink> records_;
};

// Gives `attempt` its output folder, and calls `work` with the means to open a part there.
void write_part(const OutputFormat& format, Attempt& attempt, const std::string& folder,
                const std::function<void(const OpenSink&)>& work);

}  // namespace pipes
