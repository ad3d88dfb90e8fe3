#pragma once

#include <memory>
#include <mutex>
#include <span>

#include "format/split.h"
#include "spread/spare_cores.h"
#include "task/attempt.h"
#include "task/step.h"

namespace pipes {

struct Job;
class Shelf;
class SpreadProgram;

// Counts the maps whose records are not those of a plain run, and are right only for this job's reducer.
inline constexpr CounterName kMapsSummedInPieces = {"Spread", "Maps summed in pieces"};

// What --spread does for one job. Its tasks stay what they are, but a task's program may run as several
// processes, and small maps may share one. Any thread may call it between begin and end.
class Spreader {
 public:
  // The part of the memory budget that it takes.
  static uint64_t bytes_of(uint64_t budget_bytes) { return std::min<uint64_t>(budget_bytes / 4, 1 << 30); }

  // Wraps the job's steps. They must not be run once it is gone.
  explicit Spreader(Job& job);
  ~Spreader();

  // `maps` must last until end_phase(). `may_share` says whether one map's output
  // may stand for that of those after it.
  void begin_maps(std::span<const NumberedSplit> maps, size_t cores, bool may_share);
  void begin_reduces(size_t reduces, size_t cores);
  void end_task() { cores_.give(1); }

  // Ends the phase's tests, which get a moment to finish unless the job has been stopped, and logs what was
  // spread.
  void end_phase();

  // The next map that nobody has taken, and those that are to share its mapper. Empty if none is left. Each
  // call that takes any counts as one task.
  std::span<const NumberedSplit> take_maps();

 private:
  SpreadProgram* wrap(std::unique_ptr<Step>& step, Role role, const Step* reducer);

  const Job& job_;
  SpareCores cores_;
  const std::unique_ptr<Shelf> shelf_;
  std::vector<std::unique_ptr<SpreadProgram>> programs_;
  SpreadProgram* mapper_ = nullptr;
  SpreadProgram* combiner_ = nullptr;
  SpreadProgram* reducer_ = nullptr;

  std::mutex mutex_;
  std::span<const NumberedSplit> maps_left_;
  uint64_t shared_bytes_ = 0;  // The most input for maps that share a mapper.
  uint64_t sharing_maps_ = 0;
  uint64_t shared_mappers_ = 0;
};

}  // namespace pipes
