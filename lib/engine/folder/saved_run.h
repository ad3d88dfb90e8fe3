// A map's sorted output in a job folder: a run file, and beside it an index of where each partition lies, so
// that a reduce reads its own partition alone. The index, with numbers big-endian:
//
//   index := "\x89PIPEX\n" version:u8 head_size:u64 entry* checksum:u64
//   entry := partition:u32 offset:u64 size:u64 records:u64
//
// The head is the run's bytes before its first block. A partition with no records has no entry.
#pragma once

#include "folder/job_folder.h"
#include "map_output/sorting.h"

namespace pipes {

// Writes `runs`, which were sorted for `shuffle`, as a private run file and its index.
void save_run(const Shuffle& shuffle, const std::vector<Run>& runs, const std::string& path);

std::string index_of_run(const std::string& path);

// Copies a run and its index. Throws PermanentError if the run's records are damaged. `check_stop` may throw.
void copy_run(const std::string& from, const std::string& to, const std::function<void()>& check_stop);

// A checksum of the run's end, which tells it from any other whole run: its trailer sums up all its blocks.
// Empty if there is no run.
std::string fingerprint_of_run(const std::string& path);

// Each map saves a run in its attempt's folder, and the reduces of `partitions`, if any, fetch theirs from
// those. Both references must outlive the result. Throws PermanentError for a damaged index.
std::unique_ptr<MapOutputs> make_folder_map_outputs(const Job& job, const JobFolder& folder,
                                                    const std::vector<int>& partitions);

}  // namespace pipes
