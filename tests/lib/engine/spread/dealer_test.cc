#include "spread/dealer.h"

#include <doctest/doctest.h>

#include "fakes.h"

namespace pipes::test {
namespace {

// Copies its input, and notes the keys that each of its runs was given.
class NotingStep final : public Step {
 public:
  Schema output_schema(Schema) const override { return {}; }

  void run(Attempt&, RecordSource& input, RecordSink& output) const override {
    const Pairs pairs = read_all(input);
    std::set<std::string> keys;
    for (const auto& [key, value] : pairs) keys.insert(key);
    if (keys.contains(bad_key)) throw Error("choked");
    write_all(pairs, output);
    const std::lock_guard lock(mutex);
    runs.push_back(std::move(keys));
  }

  std::string bad_key = "none";
  mutable std::mutex mutex;
  mutable std::vector<std::set<std::string>> runs;
};

// A reducer that has passed its test and counts as very slow, with three spare cores.
struct SlowReducer {
  explicit SlowReducer(uint64_t shelf_bytes) : shelf(shelf_bytes, folder.path()) {
    for (int i = 0; i < 4000; ++i) input.emplace_back(fmt::format("{:05}", i / 20), fmt::format("{:020}", i));
    cores.begin_phase(4, 1);
    Sample sample({}, make_cut_rule({}, Role::kReducer, Type::kText), 1 << 20);
    PairSource source(input);
    for (Batch batch; !(batch = source.read()).empty();) sample.add(batch);
    program.test_on(std::move(sample), 0);
    program.end_test(std::chrono::minutes(1));
    REQUIRE(program.verdict() == SpreadProgram::Verdict::kPassed);
    program.pace.start_seconds = 1e-3;
    program.pace.seconds_per_byte = 1;
    step.runs.clear();
  }

  Pairs deal_input() {
    Attempt attempt(fake.context, id, fake.job.settings);
    PairSource source(input);
    PairSink sink;
    deal(program, attempt, source, sink);
    return sink.pairs;
  }

  FakeJob fake;
  const AttemptId id{fake.job.spec.id, Phase::kReduce, 0};
  Folder folder;
  SpareCores cores;
  Shelf shelf;
  std::unique_ptr<NotingStep> owned = std::make_unique<NotingStep>();
  NotingStep& step = *owned;
  SpreadProgram program{fake.job, Role::kReducer, std::move(owned), nullptr, cores, shelf};
  Pairs input;
};

TEST_CASE("dealt input comes back in order, and no key is parted, whether it waits in memory or in a file") {
  for (const uint64_t shelf_bytes : {1 << 30, 0}) {
    SlowReducer reducer(shelf_bytes);
    CHECK(reducer.deal_input() == reducer.input);
    CHECK(reducer.step.runs.size() > 1);
    size_t keys = 0;
    for (const std::set<std::string>& run : reducer.step.runs) keys += run.size();
    CHECK(keys == 200);
    CHECK(reducer.cores.count() == 3);
  }
}

TEST_CASE("a piece that fails gives its error to the task, and every core back") {
  for (const char* const key : {"00000", "00100", "00199"}) {
    SlowReducer reducer(1 << 30);
    reducer.step.bad_key = key;
    CHECK(error_of([&] { reducer.deal_input(); }) == "choked");
    CHECK(reducer.program.has_failed(reducer.id));
    CHECK(reducer.cores.count() == 3);
  }
}

}  // namespace
}  // namespace pipes::test
