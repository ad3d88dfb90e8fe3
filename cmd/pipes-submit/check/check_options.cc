#include "check/check_options.h"

#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "os/file.h"
#include "tool/console.h"

namespace pipes {

void check_combination(const CheckOptions& options, std::string_view output) {
  if ((options.output.is_unordered || options.output.updates) && options.output.folder.empty())
    throw UsageError("--expect-unordered and --expect-update need --expect DIR");
  if ((output == "-") + (options.junit_path == "-") + (options.summary_path == "-") > 1)
    throw UsageError("only one of -output, --junit and --summary can be standard output");
  for (const std::string& path : {options.junit_path, options.summary_path}) {
    if (path.empty() || path == "-") continue;
    std::string place = absolute_path(path);
    while (!path_exists(place)) place = parent_path(place);
    if (access(place.c_str(), W_OK) != 0 || is_folder(place) == (place == absolute_path(path)))
      throw UsageError("cannot write the report {}", printable(path));
  }
}

void print_verdicts(const CheckReport& report, bool quiet) {
  for (const Verdict& verdict : report.verdicts) {
    if (verdict.passed && quiet) continue;
    print_error("pipes-submit", fmt::format("{} {}: {}", verdict.name, verdict.passed ? "passed" : "failed",
                                            verdict.message));
  }
}

}  // namespace pipes
