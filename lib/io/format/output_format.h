#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "conf/configuration.h"
#include "record/record.h"

namespace pipes {

// The format that mapred.output.format.class names, with its compression. Any thread may call it.
class OutputFormat {
 public:
  virtual ~OutputFormat() = default;

  // What follows "part-00000" in a file's name. Nothing if the format makes no files.
  virtual std::optional<std::string> suffix() const = 0;

  // Writes one part to `sink`, which must outlive the result.
  virtual std::unique_ptr<RecordSink> open(ByteSink& sink, Schema schema) const = 0;
};

// `conf` must outlive the result. Throws UsageError for an unknown class or a bad setting.
std::unique_ptr<OutputFormat> make_output_format(const Configuration& conf);

std::vector<std::string_view> output_class_names();

}  // namespace pipes
