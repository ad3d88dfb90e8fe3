// What one attempt does, with Hadoop's counters kept along the way.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "job/job.h"
#include "shuffle/sorter.h"

namespace pipes {

// Asked for the sink once the types of the output are known. The task finishes that sink, after all its other
// counters are final.
using OpenSink = std::function<RecordSink&(Schema)>;

void run_map(const Job& job, Attempt& attempt, const Split& split, const OpenSink& open_output);
void run_reduce(const Job& job, Attempt& attempt, RecordSource& input, const OpenSink& open_output);

// Runs a map whose output is sorted for the job's shuffle, and combined if the job has a combiner.
std::vector<Run> sort_map(Job& job, Attempt& attempt, const Split& split);

// The same, for the shuffle that `shuffle_for` gives once the types of the output are known.
std::vector<Run> sort_map(const Job& job, Attempt& attempt, const Split& split,
                          const std::function<Shuffle&(Schema)>& shuffle_for);

// Calls `work`, and returns why it failed, if it did. Cancelled and OutputClosed pass through. What the
// programs of a successful attempt printed is copied to the log.
std::optional<Failure> try_attempt(Attempt& attempt, const std::function<void()>& work);

// A reducer often chokes on a line that a mapper printed by mistake. Names such lines, if its `input` has a
// few.
void point_out_stray_lines(const Job& job, RecordSource& input, Failure& failure);

std::string describe_partition(int partition, uint32_t partitions);

// "map 3 (books/moby.txt:0+1048576) failed: ...", in at most `max_lines` lines if the details allow.
std::string describe_failure(const AttemptId& id, std::string_view input, const Failure& failure,
                             size_t max_lines);

}  // namespace pipes
