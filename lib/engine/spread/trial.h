// The test of whether a program treats each record or key alone: it is run on a sample, whole and in pieces.
#pragma once

#include <optional>
#include <string>

#include "job/job.h"
#include "spread/pace.h"
#include "spread/sample.h"

namespace pipes {

struct Trial {
  const Job& job;
  Role role;
  const Step& step;
  const Step* reducer;  // Judges a mapper that sums in a table. May be null.

  // What the whole sample is run as. Pieces of a map's are run as other tasks, of another file.
  int task;
  std::string file_name;

  size_t cores;
  size_t budget_bytes;  // For what one run writes.
  const Flag& stop;
  Pace& pace;                           // Set from the first runs.
  std::atomic<bool>& rests_on_reducer;  // Set if the mapper's records are not the same from pieces.
};

// Nothing if the program passes, or else why it does not, in words that follow its role's name. Throws
// Cancelled once `stop` is raised.
std::optional<std::string> try_in_pieces(const Trial& trial, const Sample& sample);

}  // namespace pipes
