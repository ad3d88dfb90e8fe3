#include "map_stage.h"

#include "conf/keys.h"
#include "map_output/sorting.h"
#include "segment/segments.h"
#include "stage/task_stage.h"

namespace pipes {
namespace {

SplitList find_splits(Job& job, const MapStageOptions& options) {
  SplitList list;
  if (!options.inputs.empty()) {
    list = number_splits(job.plan(options.inputs));
  } else if (!options.job_folder.empty()) {
    list = JobFolder(options.job_folder).read_splits();
  } else {
    File input = File::open("-");
    if (input.is_terminal())
      throw UsageError(
          "expected splits from pipes-split on standard input, which is a terminal; or give --input PATH");
    list = read_splits(input, input.name());
  }
  if (!options.only_task) return list;
  std::erase_if(list.splits, [&](const NumberedSplit& split) { return split.task != options.only_task; });
  if (list.splits.empty())
    throw UsageError("there is no map task {} among the {}", *options.only_task, list.total);
  return list;
}

// Makes the writer of one map's records: a segment of a stream, or lines.
using OpenWriter =
    std::function<std::unique_ptr<RecordSink>(ByteSink&, const SegmentHeader&, const Counters&)>;

class StreamedOutput final : public MapOutput {
 public:
  StreamedOutput(std::unique_ptr<ByteSink> bytes,
                 const std::function<std::unique_ptr<RecordSink>(ByteSink&)>& open)
      : bytes_(std::move(bytes)), records_(open(*bytes_)) {}

  void write(const Batch& batch) override { records_->write(batch); }
  void finish() override { records_->finish(); }

 private:
  const std::unique_ptr<ByteSink> bytes_;
  const std::unique_ptr<RecordSink> records_;
};

// Each map's records go to standard output in its turn: as they come, or sorted if the job has a combiner.
class StreamMapOutputs final : public MapOutputSink {
 public:
  StreamMapOutputs(const Job& job, OutputCommitter& stream, OpenWriter open_writer, uint64_t held_bytes)
      : job_(job), stream_(stream), open_writer_(std::move(open_writer)), shuffles_(job, held_bytes) {}

  std::unique_ptr<MapOutput> create(Attempt& attempt, const Split& split, Schema schema) override {
    if (!job_.combiner) return stream(attempt, split, unsorted_header(schema));
    Shuffle& shuffle = shuffles_.shared(schema);
    return sort_map_output(
        job_, attempt, shuffle, [this, &attempt, &split, &shuffle](std::vector<Run>& runs) {
          const std::unique_ptr<MapOutput> output = stream(attempt, split, sorted_header(shuffle));
          shuffle.write_to(runs, *output);
          output->finish();
        });
  }

 private:
  SegmentHeader unsorted_header(Schema schema) const {
    if (job_.spec.reduces == 0) return {schema, 0};
    return {.schema = schema,
            .partitions = job_.spec.reduces,
            .partitioner = partitioner_settings(job_.settings),
            .comparator = make_key_order(job_.settings, schema.key)->settings()};
  }

  std::unique_ptr<MapOutput> stream(Attempt& attempt, const Split& split, SegmentHeader header) {
    header.task = attempt.id.task;
    header.split = describe(split);
    return std::make_unique<StreamedOutput>(stream_.open_part(attempt.id, ""), [&](ByteSink& bytes) {
      return open_writer_(bytes, header, attempt.counters);
    });
  }

  const Job& job_;
  OutputCommitter& stream_;
  const OpenWriter open_writer_;
  JobShuffles shuffles_;
};

// With no `open_writer`, the maps write part files. Returns how many there were.
size_t run_maps(TaskStage& stage, const MapStageOptions& options, const OpenWriter& open_writer) {
  Job& job = stage.job();
  const SplitList list = find_splits(job, options);
  job.settings.set(keys.maps, list.total);
  std::vector<int> numbers;
  std::vector<std::string> needed;
  for (const auto& [task, split] : list.splits) {
    numbers.push_back(task);
    add_input_paths(split, job.settings, needed);
  }
  stage.claim_output(needed);
  StreamMapOutputs outputs(job, stage.make_committer(numbers), open_writer, stage.held_output_bytes());
  stage.run({.maps = list.splits,
             .maps_in_job = list.total,
             .map_sink = open_writer ? &outputs : nullptr,
             .maps_may_share = true});
  return numbers.size();
}

void write_segments(TaskStage& stage, const MapStageOptions& options) {
  const OpenWriter open_segment = [](ByteSink& bytes, const SegmentHeader& header, const Counters& counters) {
    return std::make_unique<SegmentWriter>(bytes, header, counters);
  };
  if (run_maps(stage, options, open_segment) > 0) return;
  // With no input, later stages must still learn the types and the count of partitions.
  const Counters none;
  open_segment(stage.standard_output(), {stage.job().usual_map_output(), stage.job().spec.reduces}, none)
      ->finish();
}

}  // namespace

void run_map_stage(Configuration conf, const MapStageOptions& options) {
  if (options.share)
    return run_commit_stage(std::move(conf), Phase::kMap, options,
                            options.writes_text || !options.inputs.empty());
  if (!is_pipes_job(conf) && !conf.has(keys.mapper.command) && !conf.has(keys.mapper.java_class) &&
      options.job_folder.empty() && !conf.has(keys.job_kind))
    throw UsageError("expected --program or --mapper; see pipes-child --help");
  const bool writes_parts = !options.output_folder.empty();
  if (writes_parts && conf.get(keys.reduces, 0) > 0)
    throw UsageError("--output is for a job with no reducers, and this one has {}", conf.get(keys.reduces));
  if (writes_parts) conf.set(keys.reduces, 0);

  TaskStage stage(std::move(conf), Phase::kMap, options);
  if (writes_parts) {
    run_maps(stage, options, {});
  } else if (options.writes_text) {
    run_maps(stage, options, [&](ByteSink& bytes, const SegmentHeader& header, const Counters&) {
      return make_text_writer(bytes, header.schema, stage.job().settings);
    });
  } else if (stage.standard_output().is_terminal()) {
    throw UsageError(
        "a record stream is binary, and standard output is a terminal. Pipe it to pipes-sort, or give "
        "--text");
  } else {
    write_stream(stage.standard_output(), "pipes-child", [&] { write_segments(stage, options); });
  }
  stage.finish();
}

}  // namespace pipes
