#pragma once

#include <optional>

#include "folder/job_folder.h"
#include "folder/saved_run.h"
#include "map_output/sorting.h"

namespace pipes {

// Each map saves a run in its attempt's folder, and each reduce fetches its partition of them, as on a
// cluster.
class FolderMapOutputs final : public MapOutputs {
 public:
  // For the reduces of `partitions`, if any. Both references must outlive it.
  FolderMapOutputs(const Job& job, const JobFolder& folder, const std::vector<int>& partitions);

  std::unique_ptr<MapOutput> create(Attempt& attempt, const Split& split, Schema schema) override;

  uint32_t partitions() const override { return job_.spec.reduces; }
  uint64_t record_count(int partition) const override { return runs_.record_count(partition); }
  std::unique_ptr<RecordSource> open(int partition) override;

 private:
  const Job& job_;
  const JobFolder& folder_;
  JobShuffles shuffles_;
  const SavedRuns runs_;
};

}  // namespace pipes
