// The checks of a smoke test, on pipes-submit's command line and on its standard error.
#pragma once

#include "check/checked_job.h"

namespace pipes {

// Throws UsageError if the options do not go together, or with a job whose -output is `output`.
void check_combination(const CheckOptions& options, std::string_view output);

// With `quiet`, only those that failed.
void print_verdicts(const CheckReport& report, bool quiet);

}  // namespace pipes
