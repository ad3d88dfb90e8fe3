#include <algorithm>

#include "job/job_folder.h"
#include "stage/task_stage.h"

namespace pipes {
namespace {

SplitList find_splits(Job& job, const MapStageOptions& options) {
  SplitList list;
  if (!options.inputs.empty()) {
    for (Split& split : job.plan(options.inputs)) list.splits.push_back({list.total++, std::move(split)});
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

SegmentHeader unsorted_header(const Job& job, Schema schema) {
  if (job.reduces() == 0) return {schema, 0};
  return {.schema = schema,
          .partitions = job.reduces(),
          .partitioner = partitioner_settings(job.conf()),
          .comparator = make_key_order(job.conf(), schema.key)->settings()};
}

// One map task, to standard output.
void stream_map(Job& job, const TaskStage::Run& run, const Split& split, bool as_text) {
  const auto open_writer = [&](SegmentHeader header) -> std::unique_ptr<RecordSink> {
    if (as_text) return make_text_writer(run.standard_output, header.schema, job.conf());
    header.task = run.attempt.id.task;
    header.split = describe(split);
    return std::make_unique<SegmentWriter>(run.standard_output, header, run.attempt.counters);
  };
  std::unique_ptr<RecordSink> writer;
  if (job.combiner() == nullptr) {
    return run_map(job, run.attempt, split, [&](Schema schema) -> RecordSink& {
      return *(writer = open_writer(unsorted_header(job, schema)));
    });
  }
  const std::vector<Run> runs = sort_map(job, run.attempt, split);
  writer = open_writer(sorted_header(job.shuffle()));
  job.shuffle().write_to(runs, *writer);
  writer->finish();
}

// With no input, later stages must still learn the types and the count of partitions.
void write_empty_segment(const Job& job, ByteSink& sink) {
  const Counters none;
  SegmentWriter(sink, {job.mapper().output_schema({Type::kLong, Type::kText}), job.reduces()}, none).finish();
}

}  // namespace

void run_map_stage(Configuration conf, const MapStageOptions& options) {
  if (options.share)
    return run_commit_stage(std::move(conf), Phase::kMap, options,
                            options.writes_text || !options.inputs.empty());
  if (!is_pipes_job(conf) && !conf.has("pipes.map.command") && !conf.has("mapred.mapper.class") &&
      options.job_folder.empty() && !conf.has("pipes.job.kind"))
    throw UsageError("expected --program or --mapper; see pipes-child --help");
  const bool writes_parts = !options.output_folder.empty();
  if (writes_parts && conf.has("mapreduce.job.reduces") && reduces_of(conf) > 0) {
    throw UsageError("--output is for a job with no reducers, and this one has {}", reduces_of(conf));
  }
  if (writes_parts) conf.set("mapreduce.job.reduces", "0");
  TaskStage stage(std::move(conf), Phase::kMap, options);
  Job& job = stage.job();

  const auto run_all = [&] {
    const SplitList list = find_splits(job, options);
    job.set("mapreduce.job.maps", std::to_string(list.total));
    std::vector<TaskStage::Task> tasks;
    std::vector<std::string> needed;
    for (const auto& [task, split] : list.splits) {
      tasks.push_back({task, describe(split)});
      add_input_paths(split, job.conf(), needed);
    }
    stage.claim_output(needed);
    stage.run(tasks, [&](const TaskStage::Run& run) {
      const Split& split = list.splits[run.index].split;
      writes_parts ? run_map(job, run.attempt, split, run.open_part)
                   : stream_map(job, run, split, options.writes_text);
    });
    if (tasks.empty() && !writes_parts && !options.writes_text)
      write_empty_segment(job, stage.standard_output());
  };
  if (writes_parts || options.writes_text) {
    run_all();
  } else if (stage.standard_output().is_terminal()) {
    throw UsageError(
        "a record stream is binary, and standard output is a terminal. Pipe it to pipes-sort, or give "
        "--text");
  } else {
    write_stream(stage.standard_output(), "pipes-child", run_all);
  }
  stage.finish();
}

}  // namespace pipes
