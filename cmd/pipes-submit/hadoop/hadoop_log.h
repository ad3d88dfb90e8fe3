// The log in Hadoop's form, which wrappers such as mrjob parse.
#pragma once

#include <chrono>
#include <string>

#include "base/log.h"

namespace pipes {

// "2025-01-31 12:00:00,123 INFO mapreduce.Job: MESSAGE\n", in local time.
std::string format_hadoop_log(const LogRecord& record, std::chrono::system_clock::time_point time);

// A writer for set_log_writer. Each record is one write to standard error.
void write_hadoop_log(const LogRecord& record);

}  // namespace pipes
