#pragma once

#include <string>

namespace pipes {

// What one check found.
struct Verdict {
  std::string name;
  bool passed = true;
  std::string message;  // One or more lines, safe for a terminal.
  double seconds = 0;
};

}  // namespace pipes
