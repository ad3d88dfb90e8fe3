#include "job/job_folder.h"
#include "job/saved_run.h"
#include "segment/gather.h"
#include "stage/task_stage.h"

namespace pipes {
namespace {

// One partition of the runs that a job's maps left, which their indexes lead to.
void reduce_saved_runs(TaskStage& stage, const std::vector<std::string>& paths, int64_t partition) {
  Job& job = stage.job();
  if (partition >= job.reduces())
    throw UsageError("there is no partition {} among the {}", partition, job.reduces());
  const auto number = static_cast<int>(partition);
  const std::unique_ptr<Shuffle> shuffle = SavedRuns(paths, {number}).fetch(job, number);
  stage.run({{number, describe_partition(number, job.reduces())}}, [&](const TaskStage::Run& run) {
    run_reduce(job, run.attempt, *shuffle->open(number), run.open_part);
  });
  stage.finish();
}

// The only segment, which ends only when the input is known to.
class OnlySegment final : public RecordSource {
 public:
  OnlySegment(Segments& segments, const Configuration& conf)
      : segments_(segments), records_(open_sorted(segments, conf)), schema_(records_->schema()) {}

  Schema schema() const override { return schema_; }

  Batch read() override {
    const Batch batch = records_ ? records_->read() : Batch();
    if (batch.empty() && std::exchange(records_, nullptr) && segments_.next()) {
      throw PermanentError("another stream follows the first in {}; to merge run files, name them",
                           segments_.name());
    }
    return {batch.records};
  }

 private:
  Segments& segments_;
  std::unique_ptr<RecordSource> records_;
  const Schema schema_;
};

}  // namespace

void run_reduce_stage(Configuration conf, const ReduceStageOptions& options) {
  if (options.share)
    return run_commit_stage(std::move(conf), Phase::kReduce, options, !options.paths.empty());
  TaskStage stage(conf, Phase::kReduce, options);
  Job& job = stage.job();
  const bool reads_job = options.paths.empty() && !options.job_folder.empty();
  std::vector<std::string> paths = options.paths;
  if (reads_job) {
    const JobFolder folder(options.job_folder);
    const std::string saved = folder.saved_input(static_cast<int>(options.only_task.value_or(-1)));
    paths = path_exists(saved) ? std::vector{saved} : folder.runs_of_maps();
  }
  stage.claim_output(paths);
  if (reads_job && options.only_task && !paths.empty() && path_exists(index_of_run(paths.front())))
    return reduce_saved_runs(stage, paths, *options.only_task);

  Segments segments(paths, options.kind, conf);
  const bool has_segment = !(reads_job && paths.empty()) && segments.next();
  if (has_segment) adopt_settings(segments.header(), conf);
  const uint32_t partitions = std::max(reduces_of(conf), 1U);
  job.set("mapreduce.job.reduces", std::to_string(partitions));
  if (options.only_task >= partitions)
    throw UsageError("there is no partition {} among the {}", *options.only_task, partitions);

  // One sorted segment of one partition goes to the reducer as it arrives.
  std::unique_ptr<Shuffle> shuffle;
  if (!has_segment) {
    shuffle = std::make_unique<Shuffle>(conf, Schema(), partitions, ShuffleLimits(0, 1, false, ""));
  } else if (partitions > 1 || !segments.is_in_last_file() ||
             !(segments.is_text() || segments.header().is_alone)) {
    shuffle = gather(segments, conf, job.resources(), true);
  }

  std::vector<TaskStage::Task> tasks;
  for (int partition = 0; partition < static_cast<int>(partitions); ++partition) {
    if (options.only_task.value_or(partition) == partition)
      tasks.push_back({partition, describe_partition(partition, partitions)});
  }
  stage.run(tasks, [&](const TaskStage::Run& run) {
    const std::unique_ptr<RecordSource> input =
        shuffle ? shuffle->open(run.attempt.id.task) : std::make_unique<OnlySegment>(segments, conf);
    run_reduce(job, run.attempt, *input, run.open_part);
  });
  stage.finish(segments.counters());
}

}  // namespace pipes
