#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "conf/configuration.h"
#include "record/record.h"

namespace pipes {

// The format that mapred.output.format.class names, with its compression. Any thread may call it.
struct OutputFormat {
  // What follows "part-00000" in a file's name. Nothing if the format makes no files.
  std::optional<std::string> suffix;

  // Writes one part to the sink, which must outlive the result.
  std::function<std::unique_ptr<RecordSink>(ByteSink&, Schema)> open;
};

// `conf` must outlive the result. Throws UsageError for an unknown class or a bad setting.
OutputFormat make_output_format(const Configuration& conf);

std::vector<std::string_view> output_class_names();

}  // namespace pipes
