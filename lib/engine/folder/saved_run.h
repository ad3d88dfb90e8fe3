// A map's sorted output in a job folder: a run file, and beside it an index of where each partition lies, so
// that a reduce reads its own partition alone. The index, with numbers big-endian:
//
//   index := "\x89PIPEX\n" version:u8 head_size:u64 entry* checksum:u64
//   entry := partition:u32 offset:u64 size:u64 records:u64
//
// The head is the run's bytes before its first block. A partition with no records has no entry.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "shuffle/shuffle.h"
#include "task/job_context.h"

namespace pipes {

// Writes `runs`, which were sorted for `shuffle`, as a private run file and its index.
void save_run(const Shuffle& shuffle, const std::vector<Run>& runs, const std::string& path);

std::string index_of_run(const std::string& path);

// Some partitions of the runs of a job's maps. Thread-safe.
class SavedRuns {
 public:
  // Reads each index once. `paths` are in the order of their maps. Throws PermanentError for a damaged index.
  SavedRuns(std::vector<std::string> paths, const std::vector<int>& partitions);

  uint64_t record_count(int partition) const;

  // Copies one partition into a shuffle of its own, as a reduce on Hadoop fetches it. One run is open at a
  // time, and none that lacks the partition is read. Null if there are no runs.
  using MakeShuffle = std::function<std::shared_ptr<Shuffle>(Schema)>;
  std::shared_ptr<Shuffle> fetch(int partition, const JobContext& context, const MakeShuffle& make) const;

 private:
  struct Slice {
    size_t run;
    uint64_t offset;
    uint64_t size;
    uint64_t records;
  };

  void read_index(size_t run);
  void fetch_slice(uint32_t partition, const Slice& slice, const MakeShuffle& make,
                   std::shared_ptr<Shuffle>& shuffle) const;

  const std::vector<std::string> paths_;
  std::vector<uint64_t> head_sizes_;
  std::map<uint32_t, std::vector<Slice>> slices_;
};

}  // namespace pipes
