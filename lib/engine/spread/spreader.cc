#include "spread/spreader.h"

#include "base/text.h"
#include "spread/dealer.h"

namespace pipes {
namespace {

// A larger split keeps a mapper busy for much longer than it takes to start.
constexpr uint64_t kSmallSplitBytes = 4 << 20;
constexpr uint64_t kMostSharedBytes = 64 << 20;

constexpr std::string_view kNoRoom = "cannot be tested within the job's limit on running tasks";

// The test runs two processes beside those of the tasks.
bool has_room_for_test(const PhaseSpec& phase, size_t running_tasks) {
  return running_tasks + 2 <= phase.running_limit;
}

// Sorted input exists only as it flows to a task, so the test's sample is copied from it on the way.
class SampledInput final : public RecordSource {
 public:
  SampledInput(SpreadProgram& program, const Attempt& attempt, RecordSource& input)
      : program_(program), task_(attempt.id.task), input_(input) {
    if (program.verdict() != SpreadProgram::Verdict::kUntested) return;
    try {
      sample_.emplace(schema(), make_cut_rule(attempt.conf, program.role, schema().key),
                      program.sample_budget_bytes());
    } catch (const UsageError& error) {  // With one reducer, nothing else reads the partitioner's options.
      program.refuse(fmt::format("could not be tested: {}", error.what()));
    }
  }

  Schema schema() const override { return input_.schema(); }

  Batch read() override {
    const Batch batch = input_.read();
    if (program_.verdict() != SpreadProgram::Verdict::kUntested) sample_.reset();
    if (!sample_) return batch;
    sample_->add(batch);
    const uint64_t plenty = std::max<uint64_t>(program_.cores.all(), 4) << 20;
    if (batch.empty() ? sample_->input_weight >= kTinyInputBytes && sample_->unit_count() > 1
                      : sample_->input_weight >= plenty &&
                            (sample_->unit_count() >= Sample::kLeastUnits || sample_->is_full())) {
      program_.test_on(std::move(*sample_), task_);
      sample_.reset();
    }
    return batch;
  }

 private:
  SpreadProgram& program_;
  const int task_;
  RecordSource& input_;
  std::optional<Sample> sample_;
};

class SpreadStep final : public Step {
 public:
  explicit SpreadStep(SpreadProgram& program) : program_(program) {}

  Schema output_schema(Schema input) const override { return program_.step->output_schema(input); }

  void run(Attempt& attempt, RecordSource& input, RecordSink& output) const override {
    if (!program_.splits_to_test.empty()) program_.test_on(program_.splits_to_test);
    const bool is_tiny = program_.role == Role::kMapper && program_.splits_to_test.empty();
    if (is_tiny || program_.cores.all() == 1 || attempt.is_recorded_whole || program_.has_failed(attempt.id))
      return program_.step->run(attempt, input, output);
    SampledInput sampled(program_, attempt, input);
    deal(program_, attempt, sampled, output);
  }

 private:
  SpreadProgram& program_;
};

}  // namespace

Spreader::Spreader(Job& job)
    : job_(job),
      shelf_(
          std::make_unique<Shelf>(bytes_of(job.resources.memory_bytes) / 2, job.resources.temporary_folder)) {
  const Step* const judge = job.spec.host_writes ? job.reducer.get() : nullptr;
  if (job.spec.mapper.is_program()) mapper_ = wrap(job.mapper, Role::kMapper, judge);
  if (job.spec.combiner.is_program()) combiner_ = wrap(job.combiner, Role::kCombiner, nullptr);
  if (job.spec.reducer.is_program()) reducer_ = wrap(job.reducer, Role::kReducer, nullptr);
}

Spreader::~Spreader() {
  for (const std::unique_ptr<SpreadProgram>& program : programs_) program->end_test({});
}

SpreadProgram* Spreader::wrap(std::unique_ptr<Step>& step, Role role, const Step* reducer) {
  if (!step) return nullptr;
  programs_.push_back(std::make_unique<SpreadProgram>(job_, role, std::move(step), reducer, cores_, *shelf_));
  step = std::make_unique<SpreadStep>(*programs_.back());
  return programs_.back().get();
}

void Spreader::begin_maps(std::span<const NumberedSplit> maps, size_t cores, bool may_share) {
  cores_.begin_phase(cores, maps.size());
  maps_left_ = maps;
  if (mapper_ == nullptr || maps.empty()) return;
  const uint64_t bytes = total_length(maps);
  const bool shares = may_share && maps.size() > std::max<size_t>(2 * cores, 8);
  if (shares) shared_bytes_ = std::min(bytes / cores + 1, kMostSharedBytes);
  if (!shares && (cores == 1 || bytes < kTinyInputBytes)) return;
  if (!job_.spec.host_reads) return mapper_->refuse("reads its input itself");
  if (job_.spec.reduces == 0 && !job_.spec.host_writes) return mapper_->refuse("writes its output itself");
  if (!has_room_for_test(job_.spec.map, std::min(cores, maps.size()))) return mapper_->refuse(kNoRoom);
  mapper_->splits_to_test = maps;
}

void Spreader::begin_reduces(size_t reduces, size_t cores) {
  cores_.begin_phase(cores, reduces);
  if (reducer_ == nullptr || reduces == 0 || cores == 1) return;
  if (!job_.spec.host_writes) return reducer_->refuse("writes its output itself");
  if (!has_room_for_test(job_.spec.reduce, std::min(cores, reduces))) reducer_->refuse(kNoRoom);
}

std::span<const NumberedSplit> Spreader::take_maps() {
  const std::lock_guard lock(mutex_);
  size_t count = std::min<size_t>(1, maps_left_.size());
  if (count > 0 && shared_bytes_ > 0 && mapper_->verdict() == SpreadProgram::Verdict::kPassed) {
    const auto length = [&](size_t index) { return maps_left_[index].split.length(); };
    for (uint64_t bytes = length(0); count < maps_left_.size() && bytes < shared_bytes_ &&
                                     std::max(length(0), length(count)) < kSmallSplitBytes &&
                                     maps_left_[count].task == maps_left_[count - 1].task + 1;)
      bytes += length(count++);
  }
  if (count > 1) {
    cores_.give(count - 1);
    sharing_maps_ += count;
    ++shared_mappers_;
  }
  return std::exchange(maps_left_, maps_left_.subspan(count)).first(count);
}

void Spreader::end_phase() {
  // Whether a quick job gets its warning should not depend on a race.
  const std::chrono::milliseconds patience(job_.context.stop.is_raised() ? 0 : 300);
  for (const std::unique_ptr<SpreadProgram>& program : programs_) {
    program->end_test(patience);
    if (const uint64_t added = program->added_processes.exchange(0)) {
      log(Level::kInfo, fmt::format("--spread started {} beside the tasks' own",
                                    count_of(added, fmt::format("more {}", name_of(program->role)))));
    }
  }
  if (const uint64_t maps = std::exchange(sharing_maps_, 0))
    log(Level::kInfo,
        fmt::format("--spread ran {} small maps in {}", maps, count_of(shared_mappers_, "mapper")));
}

}  // namespace pipes
