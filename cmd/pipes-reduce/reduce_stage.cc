#include "reduce_stage.h"

#include <numeric>

#include "conf/keys.h"
#include "folder/saved_run.h"
#include "segment/gather.h"
#include "stage/task_stage.h"

namespace pipes {
namespace {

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

// One sorted segment of one partition goes to the reducer as it arrives.
class ArrivingMapOutput final : public MapOutputSource {
 public:
  ArrivingMapOutput(Segments& segments, const Configuration& conf) : segments_(segments), conf_(conf) {}

  uint32_t partitions() const override { return 1; }
  uint64_t record_count(int) const override { return 0; }
  std::unique_ptr<RecordSource> open(int) override { return std::make_unique<OnlySegment>(segments_, conf_); }

 private:
  Segments& segments_;
  const Configuration& conf_;
};

class GatheredMapOutputs final : public MapOutputSource {
 public:
  explicit GatheredMapOutputs(std::unique_ptr<Shuffle> shuffle) : shuffle_(std::move(shuffle)) {}

  uint32_t partitions() const override { return shuffle_->partitions(); }
  uint64_t record_count(int partition) const override { return shuffle_->record_count(partition); }
  std::unique_ptr<RecordSource> open(int partition) override { return shuffle_->open(partition); }
  void release(int partition) override { shuffle_->release(partition); }

 private:
  const std::unique_ptr<Shuffle> shuffle_;
};

std::vector<int> chosen_partitions(const ReduceStageOptions& options, uint32_t partitions) {
  if (options.only_task >= partitions)
    throw UsageError("there is no partition {} among the {}", options.only_task.value_or(0), partitions);
  std::vector<int> chosen(options.only_task ? 1 : partitions);
  std::iota(chosen.begin(), chosen.end(), static_cast<int>(options.only_task.value_or(0)));
  return chosen;
}

void run_reduces(TaskStage& stage, const std::vector<int>& partitions, MapOutputSource&& source) {
  stage.make_committer(partitions);
  stage.run({.reduces = partitions, .reduce_source = &source});
}

}  // namespace

void run_reduce_stage(Configuration conf, const ReduceStageOptions& options) {
  if (options.share)
    return run_commit_stage(std::move(conf), Phase::kReduce, options, !options.paths.empty());
  TaskStage stage(conf, Phase::kReduce, options);
  Job& job = stage.job();
  const JobFolder folder(options.job_folder);
  const bool reads_job = options.paths.empty() && !options.job_folder.empty();
  std::vector<std::string> paths = options.paths;
  if (reads_job) {
    const std::string saved = folder.saved_input(static_cast<int>(options.only_task.value_or(-1)));
    paths = path_exists(saved) ? std::vector{saved} : folder.runs_of_maps();
  }
  stage.claim_output(paths);
  if (reads_job && options.only_task && !paths.empty() && path_exists(index_of_run(paths.front()))) {
    const std::vector<int> chosen = chosen_partitions(options, job.spec.reduces);
    run_reduces(stage, chosen, std::move(*make_folder_map_outputs(job, folder, chosen)));
    return stage.finish();
  }

  Segments segments(paths, options.kind, conf);
  const bool has_segment = !(reads_job && paths.empty()) && segments.next();
  if (has_segment) adopt_settings(segments.header(), conf);
  const uint32_t partitions = partitions_of(conf);
  job.settings.set(keys.reduces, partitions);
  const std::vector<int> chosen = chosen_partitions(options, partitions);
  if (!has_segment) {
    run_reduces(stage, chosen, GatheredMapOutputs(make_empty_shuffle(conf)));
  } else if (partitions == 1 && segments.is_in_last_file() &&
             (segments.is_text() || segments.header().is_alone)) {
    run_reduces(stage, chosen, ArrivingMapOutput(segments, conf));
  } else {
    const ShuffleLimits limits = shuffle_limits(job, stage.held_output_bytes(), false);
    run_reduces(stage, chosen, GatheredMapOutputs(gather(segments, conf, limits, true)));
  }
  stage.finish(segments.counters());
}

}  // namespace pipes
