#include "run/runners.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/log.h"
#include "base/text.h"
#include "slurm/remote_tasks.h"
#include "slurm/slurm_array.h"
#include "slurm/slurm_client.h"
#include "task/stop.h"

namespace pipes {
namespace {

constexpr std::string_view kLogger = "pipes.Slurm";

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A controller that restarts loses no job, so its silence is borne for this long.
constexpr std::chrono::minutes kLongestSilence{10};

// Follows one array until its phase has no open task.
class PhaseRun {
 public:
  PhaseRun(const SubmittedJob& submitted, const SlurmArray& array, RemoteTasks& tasks)
      : submitted_(submitted),
        array_(array),
        tasks_(tasks),
        slurm_(submitted.job().context),
        shares_(array.size()) {}

  void run(bool& has_submitted) {
    if (submitted_.request().resumes) take_over(has_submitted);
    const Clock::time_point start = Clock::now();
    for (Clock::time_point last_look = start; tasks_.has_open_tasks();) {
      submit_open_shares(has_submitted);
      // A short job should end promptly, and a long one should spare the controller and the file server.
      const Clock::duration age = Clock::now() - start;
      wait(std::clamp<Clock::duration>(age / 30, 50ms, 2s));
      std::optional<std::vector<SlurmElement>> queue;
      if (Clock::now() - last_look >= std::clamp<Clock::duration>(age / 10, 1s, 30s)) {
        queue = look_at_queue();
        last_look = Clock::now();
      }
      tasks_.follow();  // After the look, so that all is known of an element that had ended by then.
      if (queue) check_elements(*queue);
    }
  }

 private:
  struct ShareState {
    std::string array;      // The id of the array whose element has it, if any has.
    size_t open_tasks = 0;  // When that element was submitted.
    int64_t fruitless_tries = 0;
  };

  Share share(int index) const { return {index, array_.size()}; }
  std::string_view noun() const { return name_of(array_.phase()); }

  void wait(Clock::duration time) const {
    if (submitted_.job().context.stop.wait_for(std::chrono::ceil<std::chrono::milliseconds>(time)))
      throw Cancelled();
  }

  void take_over(bool& has_submitted) {
    size_t count = 0;
    for (const SlurmElement& element : slurm_.elements(array_.name())) {
      if (element.has_ended() || element.state == "COMPLETING") continue;
      has_submitted = true;
      if (!element.index || *element.index >= array_.size()) continue;
      const auto index = static_cast<int>(*element.index);
      shares_[index] = {element.array, tasks_.open_tasks_in(share(index))};
      ++count;
    }
    if (count > 0)
      log(Level::kInfo, fmt::format("Taking over {} that Slurm still has", count_of(count, "element")),
          kLogger);
    tasks_.follow();
    for (int index = 0; index < array_.size(); ++index) {
      if (shares_[index].array.empty()) tasks_.abandon(share(index), "its end was not reported");
    }
  }

  void submit_open_shares(bool& has_submitted) {
    std::vector<int> indexes;
    size_t count = 0;
    for (int index = 0; index < array_.size(); ++index) {
      ShareState& state = shares_[index];
      if (!state.array.empty() || (state.open_tasks = tasks_.open_tasks_in(share(index))) == 0) continue;
      indexes.push_back(index);
      count += state.open_tasks;
    }
    if (indexes.empty()) return;
    const std::string id = slurm_.submit(array_.command(indexes));
    has_submitted = true;
    for (const int index : indexes) shares_[index].array = id;
    log(Level::kInfo,
        fmt::format("Submitted Slurm job {}: {} in {}", id, count_of(count, noun()),
                    count_of(indexes.size(), "element")),
        kLogger);
  }

  std::optional<std::vector<SlurmElement>> look_at_queue() {
    try {
      std::vector<SlurmElement> queue = slurm_.elements(array_.name());
      last_answer_ = Clock::now();
      return queue;
    } catch (const Error& error) {
      if (Clock::now() - last_answer_ > kLongestSilence)
        throw Error("Slurm has not answered for {} minutes: {}", kLongestSilence.count(), error.what());
      warn("squeue", fmt::format("{}; the job goes on meanwhile", error.what()));
      return std::nullopt;
    }
  }

  void check_elements(const std::vector<SlurmElement>& queue) {
    std::map<std::pair<std::string, std::optional<int64_t>>, const SlurmElement*> by_id;
    for (const SlurmElement& element : queue) by_id[{element.array, element.index}] = &element;
    for (int index = 0; index < array_.size(); ++index) {
      const std::string array = shares_[index].array;
      if (array.empty()) continue;
      auto found = by_id.find({array, index});
      if (found == by_id.end()) found = by_id.find({array, std::nullopt});
      if (found == by_id.end() || found->second->has_ended())
        take_end(index, found == by_id.end() ? "forgotten" : found->second->state);
    }
    explain_waiting(queue);
  }

  void take_end(int index, const std::string& slurm_state) {
    ShareState& state = shares_[index];
    const std::string id = fmt::format("{}_{}", std::exchange(state.array, ""), index);
    const std::string ending = fmt::format("Slurm job {} ended ({})", id, slurm_state);
    tasks_.abandon(share(index), ending);
    const size_t left = tasks_.open_tasks_in(share(index));
    if (left == 0) return;
    if (slurm_state == "CANCELLED")
      throw Error("Slurm job {} was cancelled, with {} undone", id, count_of(left, noun()));

    state.fruitless_tries = left < state.open_tasks ? 0 : state.fruitless_tries + 1;
    const std::string what = fmt::format("{} with {} undone", ending, count_of(left, noun()));
    if (state.fruitless_tries < submitted_.job().spec.of(array_.phase()).max_attempts ||
        state.fruitless_tries == 0)
      return log(Level::kInfo, what + ", so that element is submitted again", kLogger);
    throw Error("{}, and finished none in {}{}", what, count_of(state.fruitless_tries, "attempt"),
                last_words_of(id));
  }

  std::string last_words_of(const std::string& id) const {
    const std::string path = fmt::format("{}/{}.log", SlurmArray::logs_in(submitted_.folder().path()), id);
    if (!path_exists(path)) {
      return fmt::format(
          "\n  it left no log. Every node must see {}; if they do not, give a --job-dir that they do",
          printable(submitted_.folder().path()));
    }
    return Failure{.stderr_tail = read_file(path)}.text(8);
  }

  // Some reasons, such as PartitionTimeLimit, never pass.
  void explain_waiting(const std::vector<SlurmElement>& queue) {
    if (std::ranges::count(queue, "RUNNING", &SlurmElement::state) > 0) return;
    const auto waiting = std::ranges::find(queue, "PENDING", &SlurmElement::state);
    if (waiting == queue.end() || waiting->reason == "None" || !reasons_.insert(waiting->reason).second)
      return;
    log(Level::kInfo, fmt::format("Slurm job {} is waiting: {}", waiting->array, printable(waiting->reason)),
        kLogger);
  }

  const SubmittedJob& submitted_;
  const SlurmArray& array_;
  RemoteTasks& tasks_;
  const SlurmClient slurm_;
  std::vector<ShareState> shares_;
  Clock::time_point last_answer_ = Clock::now();
  std::set<std::string> reasons_;
};

std::vector<SlurmArray> arrays_for(const SubmittedJob& submitted, size_t maps) {
  return {{submitted, Phase::kMap, maps}, {submitted, Phase::kReduce, submitted.job().spec.reduces}};
}

class SlurmRun {
 public:
  SlurmRun(const SubmittedJob& submitted, OutputCommitter& committer, JobReport& report)
      : submitted_(submitted),
        arrays_(arrays_for(submitted, submitted.splits().total)),
        slurm_(submitted.job().context),
        tasks_(submitted, committer, report) {}

  void run() {
    const Reprieve reprieve;  // The elements must be cancelled first.
    make_folders(SlurmArray::logs_in(submitted_.folder().path()), 0700);
    if (submitted_.starts_anew()) clear_queue();
    try {
      for (const SlurmArray& array : arrays_) {
        tasks_.begin(array.phase());
        if (tasks_.has_open_tasks()) PhaseRun(submitted_, array, tasks_).run(has_submitted_);
        if (array.phase() == Phase::kMap && submitted_.job().spec.reduces > 0)
          submitted_.folder().close_maps(tasks_.given_up());
      }
    } catch (...) {
      wind_up(0s);
      throw;
    }
    wind_up(2s);  // An element that is about to end should not go on record as cancelled.
  }

 private:
  bool queue_empties_in(Clock::duration patience) const {
    const Clock::time_point end = Clock::now() + patience;
    for (Clock::duration pause = 20ms; Clock::now() < end; pause = std::min<Clock::duration>(2 * pause, 1s)) {
      std::this_thread::sleep_for(pause);
      const auto is_empty = [&](const SlurmArray& array) {
        return std::ranges::all_of(slurm_.elements(array.name()), &SlurmElement::has_ended);
      };
      if (std::ranges::all_of(arrays_, is_empty)) return true;
    }
    return false;
  }

  void clear_queue() const {
    for (const SlurmArray& array : arrays_) slurm_.cancel(array.name());
    queue_empties_in(10s);
  }

  // The job's fate is settled by now, so nothing here may fail it.
  void wind_up(Clock::duration patience) {
    try {
      if (has_submitted_ && !queue_empties_in(patience)) clear_queue();
    } catch (const Error& error) {
      warn("scancel", fmt::format("elements may be left in the queue, as {} and {}: {}", arrays_[0].name(),
                                  arrays_[1].name(), error.what()));
    }
    try {
      tasks_.end();
    } catch (const Error& error) {
      warn("events", error.what());
    }
  }

  const SubmittedJob& submitted_;
  const std::vector<SlurmArray> arrays_;
  const SlurmClient slurm_;
  RemoteTasks tasks_;
  bool has_submitted_ = false;
};

}  // namespace

JobResult run_on_slurm(const JobRequest& request, JobContext& context) {
  require_slurm();
  SubmittedJob submitted(request, context);
  return submitted.run(
      [&](OutputCommitter& committer, JobReport& report) { SlurmRun(submitted, committer, report).run(); });
}

std::string sbatch_calls_for(const SubmittedJob& submitted, size_t maps) {
  std::string text =
      "# pipes-submit writes the job folder, gives each of these once the one before is done, and\n"
      "# publishes the output.\n";
  for (const SlurmArray& array : arrays_for(submitted, maps)) {
    if (array.size() > 0) text += shell_command(array.command_for_all()) + "\n";
  }
  return text;
}

bool was_run_on_slurm(const std::string& job_folder) { return is_folder(SlurmArray::logs_in(job_folder)); }

}  // namespace pipes
