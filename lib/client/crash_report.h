// Says on stderr, as a program crashes, where it was and which record it had.
#pragma once

#include <csignal>
#include <memory>
#include <string>
#include <vector>

namespace pipes::client {

// Names the strings that a loop over records reuses, so nothing is done for each record. An exception leaves
// it open, for the report.
struct RecordScope {
  void enter();
  void leave() const;

  const char* step;
  const std::string* key;
  const std::string* value;  // Null where it may still be that of an earlier key.
  const std::string* key_class;
  const RecordScope* outer = nullptr;
};

// While it lives, it handles each fatal signal that nothing else does. The signal then ends the program as it
// would have. It does nothing if HADOOP_PIPES_CRASH_REPORT is 0.
class CrashReport {
 public:
  CrashReport();
  CrashReport(const CrashReport&) = delete;
  ~CrashReport();

  // For a task that fails by an exception. Its objects must still exist.
  void print_record() const;

 private:
  const bool is_on_;
  std::unique_ptr<char[]> stack_;  // For the handler, if the thread had none: its own may have overflowed.
  std::vector<int> signals_;
};

}  // namespace pipes::client
