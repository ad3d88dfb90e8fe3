// A job whose input, steps and ports are all in memory.
#pragma once

#include <map>
#include <mutex>

#include "event/job_state.h"
#include "execute/executor.h"
#include "support/settings.h"

namespace pipes::test {

// A split's "file" is the key of its one record.
class FakeInput final : public InputFormat {
 public:
  std::vector<Split> plan(const std::vector<std::string>& paths) const override {
    std::vector<Split> splits;
    splits.reserve(paths.size());
    for (const std::string& path : paths) splits.push_back({{{path, 0, 1}}});
    return splits;
  }

  std::unique_ptr<SplitReader> open(const Split& split) const override {
    return std::make_unique<Reader>(split.ranges[0].uri);
  }

  std::optional<uint64_t> least_piece_bytes(const FileRange&) const override { return std::nullopt; }

 private:
  struct Reader final : SplitReader {
    explicit Reader(const std::string& key) : records({{key, "1"}}) {}
    Schema schema() const override { return {}; }
    Batch read() override { return records.read(); }
    uint64_t bytes_read() const override { return 1; }
    PairSource records;
  };
};

// Copies its input, and then calls `after`, which may throw.
class FakeStep final : public Step {
 public:
  explicit FakeStep(std::function<void(Attempt&)> after) : after_(std::move(after)) {}

  Schema output_schema(Schema) const override { return {}; }

  void run(Attempt& attempt, RecordSource& input, RecordSink& output) const override {
    copy_records(input, output);
    if (after_) after_(attempt);
  }

 private:
  const std::function<void(Attempt&)> after_;
};

// Map N goes to partition N modulo their count.
class FakeMapOutputs final : public MapOutputs {
 public:
  explicit FakeMapOutputs(uint32_t count) : partitions_(count) {}

  std::unique_ptr<MapOutput> create(Attempt& attempt, const Split&, Schema) override {
    return std::make_unique<Output>(*this, attempt.id.task);
  }
  void recover(int map) override { note("recover", map); }
  void close(const std::set<int>& given_up) override {
    note("close without", static_cast<int>(given_up.size()));
  }

  uint32_t partitions() const override { return partitions_; }
  uint64_t record_count(int) const override { return 0; }
  void release(int partition) override { note("release", partition); }
  void preserve(int partition) override { note("preserve", partition); }

  std::unique_ptr<RecordSource> open(int partition) override {
    Pairs pairs;
    for (const auto& [map, its] : committed_) {
      if (map % static_cast<int>(partitions_) == partition) pairs.insert(pairs.end(), its.begin(), its.end());
    }
    return std::make_unique<PairSource>(pairs);
  }

  std::multiset<std::string> calls;

 private:
  struct Output final : MapOutput {
    Output(FakeMapOutputs& its_owner, int its_map) : owner(its_owner), map(its_map) {}
    void write(const Batch& batch) override { sink.write(batch); }
    void finish() override {}
    void commit() override {
      const std::lock_guard lock(owner.mutex_);
      owner.committed_.emplace(map, sink.pairs);
    }
    FakeMapOutputs& owner;
    const int map;
    PairSink sink;
  };

  void note(std::string_view call, int number) {
    const std::lock_guard lock(mutex_);
    calls.insert(fmt::format("{} {}", call, number));
  }

  const uint32_t partitions_;
  std::mutex mutex_;
  std::multimap<int, Pairs> committed_;
};

class FakeCommitter final : public OutputCommitter {
 public:
  explicit FakeCommitter(const JobContext& context) : context_(context) {}

  std::optional<Counters> recover_task(TaskId task) override {
    const std::lock_guard lock(mutex);
    return done.contains(task) ? std::optional(done[task]) : std::nullopt;
  }

  std::string work_folder(const AttemptId&) const override { return context_.scratch_folder; }

  std::unique_ptr<ByteSink> open_part(const AttemptId& attempt, const std::string& name) override {
    const std::lock_guard lock(mutex);
    auto& [its_name, bytes] = written_[attempt.text()];
    its_name = name;
    return std::make_unique<Appender>(bytes);
  }

  bool commit_attempt(const AttemptId& attempt, const Counters& counters) override {
    const std::lock_guard lock(mutex);
    if (!done.emplace(TaskId{attempt.phase, attempt.task}, counters).second) return false;
    if (written_.contains(attempt.text())) parts.insert(written_[attempt.text()]);
    return true;
  }

  void abort_attempt(const AttemptId&) override { ++aborts; }

  std::mutex mutex;
  std::map<TaskId, Counters> done;
  std::map<std::string, std::string> parts;
  std::atomic<int> aborts = 0;

 private:
  struct Appender final : ByteSink {
    explicit Appender(std::string& its_bytes) : bytes(its_bytes) {}
    void write(std::string_view more) override { bytes += more; }
    std::string& bytes;
  };

  const JobContext& context_;
  std::map<std::string, Pair> written_;
};

// It forks, so make it before any thread.
inline Keeper& shared_keeper() {
  static Keeper keeper;
  return keeper;
}

// One map for each of `inputs`.
struct FakeJob final : AttemptRecorder {
  explicit FakeJob(const Pairs& pairs = {}, const std::vector<std::string>& inputs = {"a", "b", "c"})
      : job(JobSpec(settings(pairs)), context), splits(number_splits(FakeInput().plan(inputs))) {
    job.input_format = std::make_unique<FakeInput>();
  }

  void begin(Attempt&) override {}
  std::string repeat_command(TaskId task) const override { return fmt::format("repeat {}", task.number); }

  // `after` follows the work of every attempt, of either phase.
  void run(const std::function<void(Attempt&)>& after = {}) {
    job.mapper = std::make_unique<FakeStep>(after);
    job.reducer = std::make_unique<FakeStep>(after);
    TaskSet tasks{.maps = splits.splits,
                  .maps_in_job = splits.total,
                  .given_up_maps = given_up_maps,
                  .map_sink = job.spec.reduces > 0 ? &outputs : nullptr,
                  .reduce_source = &outputs};
    for (int partition = 0; std::cmp_less(partition, job.spec.reduces); ++partition)
      tasks.reduces.push_back(partition);
    Executor(job, tasks, committer, *this, [this](const Event& event) { state.apply(event); }).run();
  }

  JobContext context{shared_keeper()};
  Job job;
  SplitList splits;
  std::set<int> given_up_maps;
  FakeMapOutputs outputs{job.spec.reduces};
  FakeCommitter committer{context};
  JobState state;
};

}  // namespace pipes::test
