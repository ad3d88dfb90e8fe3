#include "map_output/sorting.h"

#include "execute/counting.h"
#include "shuffle/sorter.h"

namespace pipes {
namespace {

std::unique_ptr<RunMaker> make_sorter(const Job& job, Attempt& attempt, Shuffle& shuffle) {
  if (!job.combiner) return std::make_unique<Sorter>(shuffle, shuffle.store());
  const auto combine = [&job, &attempt](RecordSource& sorted, RecordSink& combined) {
    CountingSource input(sorted, attempt);
    CountingSink output(combined);
    job.combiner->run(attempt, input, output);
    attempt.counters.add(counter::kCombineInputRecords, input.count);
    attempt.counters.add(counter::kCombineOutputRecords, output.count);
  };
  return std::make_unique<CombiningSorter>(shuffle, combine, job.spec.spill_bytes);
}

class SortedMapOutput final : public MapOutput {
 public:
  SortedMapOutput(std::unique_ptr<RunMaker> sorter, Counters& counters, TakeRuns on_finish,
                  TakeRuns on_commit)
      : on_finish_(std::move(on_finish)),
        on_commit_(std::move(on_commit)),
        sorter_(std::move(sorter)),
        counters_(counters) {}

  void write(const Batch& batch) override { sorter_->write(batch); }
  void release_memory() override { sorter_->release_memory(); }

  void finish() override {
    sorter_->finish();
    runs_ = sorter_->take_runs();
    for (const Run& run : runs_)
      counters_.add(counter::kSpilledRecords, static_cast<int64_t>(run.spilled_records));
    if (on_finish_) on_finish_(runs_);
  }

  void commit() override {
    if (on_commit_) on_commit_(runs_);
  }

 private:
  const TakeRuns on_finish_;
  const TakeRuns on_commit_;
  const std::unique_ptr<RunMaker> sorter_;
  Counters& counters_;
  std::vector<Run> runs_;
};

}  // namespace

Shuffle& JobShuffles::shared(Schema schema) {
  const std::lock_guard lock(mutex_);
  if (!shared_) {
    job_.check_map_output(schema);
    const Resources& resources = job_.resources;
    shared_.emplace(job_.settings, schema, job_.spec.reduces,
                    ShuffleLimits(resources.memory_bytes, resources.jobs, job_.combiner != nullptr,
                                  resources.temporary_folder));
  }
  if (const Schema first = shared_->schema(); first != schema) {
    throw PermanentError("Type mismatch from map: one wrote {} and {}, and another {} and {}",
                         class_name_of(first.key), class_name_of(first.value), class_name_of(schema.key),
                         class_name_of(schema.value));
  }
  return *shared_;
}

Shuffle& JobShuffles::shared() {
  if (const std::lock_guard lock(mutex_); shared_) return *shared_;
  return shared(job_.usual_map_output());
}

std::shared_ptr<Shuffle> JobShuffles::for_one_task(Schema schema) {
  const Resources& resources = job_.resources;
  return std::make_shared<Shuffle>(job_.settings, shared(schema).schema(), job_.spec.reduces,
                                   ShuffleLimits(resources.memory_bytes / resources.jobs, 1,
                                                 job_.combiner != nullptr, resources.temporary_folder));
}

std::unique_ptr<MapOutput> sort_map_output(const Job& job, Attempt& attempt, Shuffle& shuffle,
                                           TakeRuns on_finish, TakeRuns on_commit) {
  return std::make_unique<SortedMapOutput>(make_sorter(job, attempt, shuffle), attempt.counters,
                                           std::move(on_finish), std::move(on_commit));
}

}  // namespace pipes
