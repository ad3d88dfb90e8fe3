#include "run/local_runner.h"

#include <set>

#include "base/log.h"
#include "job/part_writer.h"
#include "job/saved_run.h"
#include "job/submitted_job.h"
#include "job/task_runner.h"
#include "job/tasks.h"
#include "segment/segments.h"

namespace pipes {
namespace {

class LocalRun {
 public:
  LocalRun(SubmittedJob& submitted, JobReport& report)
      : submitted_(submitted),
        job_(submitted.job()),
        folder_(submitted.folder()),
        report_(report),
        keeps_results_(!submitted.request().job_folder.empty()),
        runner_(job_, folder_, submitted.request().dumps, keeps_results_),
        format_(make_output_format(job_.conf())),
        outputs_(submitted.splits().size() + job_.reduces()) {}

  std::vector<std::string> run() {
    const std::vector<Split>& splits = submitted_.splits();
    uint64_t bytes = 0;
    for (const Split& split : splits) bytes += split.length();
    report_.meter().set_input(Phase::kMap, bytes);
    run_phase(Phase::kMap, splits.size(), &LocalRun::map);
    if (job_.reduces() > 0) {
      if (keeps_results_) folder_.close_maps(unfinished_maps());
      job_.shuffle().end_sorting();
      report_.meter().set_input(Phase::kReduce, job_.shuffle().record_count());
      run_phase(Phase::kReduce, job_.reduces(), &LocalRun::reduce);
    }
    std::erase(outputs_, "");
    return outputs_;
  }

 private:
  void run_phase(Phase phase, size_t count, void (LocalRun::*task_of_phase)(int, const SetIdle&)) {
    try {
      run_in_parallel(job_, phase, count, [&](size_t task, const SetIdle& set_idle) {
        (this->*task_of_phase)(static_cast<int>(task), set_idle);
      });
    } catch (const Error&) {
      if (!fatal_) throw;
      for (const int partition : failing_reduces_) save_input(partition);
      throw TaskFailed(*fatal_);
    }
  }

  std::set<int> unfinished_maps() const {
    std::set<int> maps;
    for (int map = 0; map < std::ssize(submitted_.splits()); ++map) {
      if (outputs_[map].empty()) maps.insert(map);
    }
    return maps;
  }

  void map(int number, const SetIdle& set_idle) {
    const Split& split = submitted_.splits()[number];
    std::vector<Run> runs;
    const auto work = [&](Attempt& attempt, const OpenSink& open_part) {
      if (job_.reduces() == 0) return run_map(job_, attempt, split, open_part);
      std::vector<Run> sorted = sort_map(job_, attempt, split);
      if (keeps_results_) save_run(job_.shuffle(), sorted, JobFolder::run_in(folder_.folder_for(attempt.id)));
      runs = std::move(sorted);
    };
    if (given_up_maps_.contains(number)) return report_.meter().end_task(Phase::kMap, split.length());
    const auto done = folder_.finished(Phase::kMap, number);
    if (done && job_.reduces() > 0) runs = load_run(JobFolder::run_in(done->folder));
    const bool succeeded =
        run_task({Phase::kMap, number, describe(split), split.length()}, done, work, set_idle);
    if (succeeded && !runs.empty()) job_.shuffle().add(number, std::move(runs));
  }

  void reduce(int number, const SetIdle& set_idle) {
    const Shuffle& shuffle = job_.shuffle();
    const auto work = [&](Attempt& attempt, const OpenSink& open_part) {
      attempt.counters.add(counter::kReduceShuffleBytes, static_cast<int64_t>(shuffle.bytes_of(number)));
      run_reduce(job_, attempt, *shuffle.open(number), open_part);
    };
    run_task(
        {Phase::kReduce, number, describe_partition(number, job_.reduces()), shuffle.record_count(number)},
        folder_.finished(Phase::kReduce, number), work, set_idle);
  }

  // Runs the task, unless it is `done`.
  bool run_task(TaskRunner::Task task, const std::optional<FinishedAttempt>& done,
                const std::function<void(Attempt&, const OpenSink&)>& work, const SetIdle& set_idle) {
    std::string output = done ? JobFolder::output_in(done->folder) : "";
    task.work = [&](Attempt& attempt) {
      report_.attempt_started(task.phase);
      const ProgressMeter::Watch watch(report_.meter(), attempt);
      output = keeps_results_ ? JobFolder::output_in(folder_.folder_for(attempt.id))
                              : submitted_.output().folder_for(attempt.id);
      write_part(*format_, attempt, output, [&](const OpenSink& open_part) { work(attempt, open_part); });
    };
    task.on_failure = [&](FailedAttempt& failed) {
      remove_tree(output);
      if (task.phase == Phase::kReduce)
        point_out_stray_lines(job_, *job_.shuffle().open(task.number), failed.failure);
      const std::lock_guard lock(mutex_);
      if (!fatal_ && task.phase == Phase::kReduce) failing_reduces_.insert(task.number);
      if (fatal_ || report_.attempt_failed(failed)) return;
      fatal_ = failed;
      job_.context().stop.raise();
    };
    const std::optional<Counters> counters = done ? done->counters : runner_.run(task, set_idle);
    if (!counters && job_.context().stop.is_raised()) throw Cancelled();
    if (counters) {
      report_.task_finished(*counters);
      outputs_[task.number + (task.phase == Phase::kMap ? 0 : submitted_.splits().size())] = output;
    }
    report_.meter().end_task(task.phase, task.input_size);
    return counters.has_value();
  }

  std::vector<Run> load_run(const std::string& path) {
    Segments segments({path}, InputKind::kStream, job_.conf());
    std::vector<Run> runs;
    while (segments.next()) {
      Shuffle& shuffle = job_.shuffle(segments.header().schema);
      Sorter sorter(shuffle, shuffle.store());
      sorter.add_sorted(segments.records());
      runs.push_back(std::move(sorter.take_runs().front()));
    }
    return runs;
  }

  // So that pipes-reduce can repeat the task.
  void save_input(int partition) {
    const std::string path = folder_.saved_input(partition);
    try {
      write_run_file(path, sorted_header(job_.shuffle()),
                     [&](RecordSink& sink) { job_.shuffle().write_to(partition, sink); });
    } catch (const Error& error) {
      remove_tree(path);
      warn("saved input", fmt::format("the failed reduce cannot be repeated alone: {}", error.what()));
    }
  }

  SubmittedJob& submitted_;
  Job& job_;
  JobFolder& folder_;
  JobReport& report_;
  const bool keeps_results_;
  TaskRunner runner_;
  const std::unique_ptr<OutputFormat> format_;
  const std::set<int> given_up_maps_ = folder_.given_up_maps();
  std::vector<std::string> outputs_;  // Of each map and then each reduce.
  std::mutex mutex_;
  std::optional<FailedAttempt> fatal_;
  std::set<int> failing_reduces_;  // The log may offer to repeat any of them.
};

}  // namespace

JobResult run_locally(const JobRequest& request, Keeper& keeper) {
  SubmittedJob submitted(request, keeper);
  return submitted.run([&](JobReport& report) { return LocalRun(submitted, report).run(); });
}

}  // namespace pipes
