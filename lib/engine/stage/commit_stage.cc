#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "base/text.h"
#include "job/journal.h"
#include "job/manifest.h"
#include "job/part_writer.h"
#include "job/saved_run.h"
#include "job/task_runner.h"
#include "job/tasks.h"
#include "os/memory.h"
#include "os/signals.h"
#include "stage/stages.h"

namespace pipes {
namespace {

int64_t number_in_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? parse_integer(value).value_or(0) : 0;
}

// Slurm need not enforce what it allots, and then the machine's size says nothing of our part of it.
Configuration within_allocation(Configuration conf) {
  const int64_t cpus = number_in_variable("SLURM_CPUS_ON_NODE");
  if (cpus < 1) return conf;
  if (!conf.has("pipes.jobs")) conf.set("pipes.jobs", std::to_string(cpus));
  const auto limit_mib = static_cast<int64_t>(memory_limit_bytes() >> 20);
  int64_t mib = number_in_variable("SLURM_MEM_PER_NODE");
  if (mib < 1) mib = number_in_variable("SLURM_MEM_PER_CPU") * cpus;
  if (mib < 1) mib = limit_mib * cpus / sysconf(_SC_NPROCESSORS_ONLN);
  if (!conf.has("pipes.memory"))
    conf.set("pipes.memory", fmt::format("{}M", std::max<int64_t>(std::min(mib, limit_mib) / 4, 1)));
  return conf;
}

// A node that dies after the commit must not take the results with it, in its cache.
void flush_files_in(const std::string& folder) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file()) continue;
    const File file = File::open(entry.path());
    if (fdatasync(file.fd()) != 0 && errno != EINVAL) throw errno_error("cannot write {}", file.name());
  }
}

class CommitStage {
 public:
  CommitStage(Configuration conf, Phase phase, JobFolder& folder, Dumps dumps)
      : phase_(phase),
        folder_(folder),
        manifest_path_(folder.path() + "/job.json"),
        manifest_(read_file(manifest_path_)),
        job_(within_allocation(std::move(conf)), keeper_),
        runner_(job_, folder, dumps, true),
        format_(make_output_format(job_.conf())) {
    check_side_files();
  }

  void run(Share share) {
    const Interruption interruption(job_.context().stop);
    splits_ = folder_.read_splits().splits;
    std::vector<int> tasks;
    const auto total = static_cast<int64_t>(phase_ == Phase::kMap ? splits_.size() : job_.reduces());
    for (int64_t task = share.index; task < total; task += share.count) {
      if (!folder_.finished(phase_, static_cast<int>(task))) tasks.push_back(static_cast<int>(task));
    }
    if (phase_ == Phase::kReduce) runs_.emplace(folder_.runs_of_maps(), tasks);
    try {
      run_in_parallel(job_, phase_, tasks.size(), [&](size_t index, const SetIdle& set_idle) {
        run_task(phase_ == Phase::kMap ? map(tasks[index]) : reduce(tasks[index]), set_idle);
      });
    } catch (const Cancelled&) {
      throw Error("{}", caught_signal() != 0 ? "stopped by a signal"
                                             : "the job's folder is gone, or has another job or program");
    }
    if (given_up_ > 0) throw Error("{} failed for good", count_of(given_up_, name_of(phase_)));
  }

 private:
  // The job may have waited in a queue for hours, and all its tasks must run the same program.
  void check_side_files() const {
    const Fingerprints submitted = Manifest::load(folder_.path()).fingerprints;
    const Fingerprints now = fingerprints_of(job_);
    for (const SideFile& file : job_.side_files()) {
      const auto then = submitted.find(file.name);
      if (then != submitted.end() && then->second != now.at(file.name))
        throw Error("{} has changed since the job was submitted", printable(file.name));
    }
  }

  // A copy on a node that the scheduler has lost runs on, perhaps until the folder is gone, or is that of
  // another job or program.
  void check_still_wanted() const {
    if (!path_exists(manifest_path_) || read_file(manifest_path_) != manifest_) throw Cancelled();
  }

  void make_results(Attempt& attempt, const std::function<void(const OpenSink&)>& work) {
    write_part(*format_, attempt, JobFolder::output_in(folder_.folder_for(attempt.id)), work);
    check_still_wanted();
    flush_files_in(folder_.folder_for(attempt.id));
  }

  TaskRunner::Task map(int number) {
    const Split& split = splits_[number].split;
    const auto work = [this, &split](Attempt& attempt) {
      make_results(attempt, [&](const OpenSink& open_part) {
        if (job_.reduces() == 0) return run_map(job_, attempt, split, open_part);
        std::unique_ptr<Shuffle> shuffle;
        const std::vector<Run> runs = sort_map(job_, attempt, split, [&](Schema schema) -> Shuffle& {
          return *(shuffle = job_.shuffle_for_one_task(schema));
        });
        save_run(*shuffle, runs, JobFolder::run_in(folder_.folder_for(attempt.id)));
      });
    };
    return {Phase::kMap, number, describe(split), split.length(), work};
  }

  TaskRunner::Task reduce(int number) {
    const auto work = [this, number](Attempt& attempt) {
      const std::unique_ptr<Shuffle> shuffle = runs_->fetch(job_, number);
      attempt.counters.add(counter::kReduceShuffleBytes, static_cast<int64_t>(shuffle->bytes_of(number)));
      try {
        make_results(attempt, [&](const OpenSink& open_part) {
          run_reduce(job_, attempt, *shuffle->open(number), open_part);
        });
      } catch (AttemptFailed& error) {
        point_out_stray_lines(job_, *shuffle->open(number), error.failure);
        throw;
      }
    };
    return {Phase::kReduce, number, describe_partition(number, job_.reduces()), runs_->record_count(number),
            work};
  }

  void run_task(TaskRunner::Task task, const SetIdle& set_idle) {
    check_still_wanted();
    if (folder_.finished(phase_, task.number)) return;
    std::string cause;
    task.on_failure = [&](const FailedAttempt& failed) {
      forgive_if_stopped(failed.failure);
      check_still_wanted();
      cause = describe_failure(failed.id, failed.input, failed.failure, 24);
    };
    if (runner_.run(task, set_idle)) return;
    if (job_.conf().get_int(fmt::format("mapreduce.{}.failures.maxpercent", name_of(phase_)), 0) <= 0)
      throw Error("{}", cause);
    ++given_up_;
  }

  // A scheduler signals every process of a job, and the program may get its signal before we get ours.
  void forgive_if_stopped(const Failure& failure) {
    constexpr int kPatienceMs = 500;
    pollfd stop{job_.context().stop.fd(), POLLIN, 0};
    if (failure.exit && failure.exit->code == 128 + SIGTERM) poll(&stop, 1, kPatienceMs);
    if (job_.context().stop.is_raised()) throw Cancelled();
  }

  const Phase phase_;
  JobFolder& folder_;
  const std::string manifest_path_;
  const std::string manifest_;
  Keeper keeper_;
  Job job_;
  TaskRunner runner_;
  const std::unique_ptr<OutputFormat> format_;
  std::vector<NumberedSplit> splits_;
  std::optional<SavedRuns> runs_;
  std::atomic<uint64_t> given_up_ = 0;
};

}  // namespace

void run_commit_stage(Configuration conf, Phase phase, const TaskStageOptions& options, bool has_other_io) {
  if (options.job_folder.empty()) throw UsageError("--commit needs --job DIR");
  if (has_other_io || options.only_task || !options.output_folder.empty() || !options.dump_path.empty() ||
      !options.variables.empty())
    throw UsageError(
        "--commit takes its tasks, input and output from the job folder, so no option may name others");
  JobFolder folder(options.job_folder);
  folder.pin_commits();
  CommitStage stage(std::move(conf), phase, folder, options.kept_dumps);
  const Journal journal(folder);
  stage.run(options.share.value_or(Share()));
}

}  // namespace pipes
