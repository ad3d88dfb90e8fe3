#include "execute/executor.h"

#include <latch>
#include <thread>

#include "fakes.h"

namespace pipes::test {
namespace {

using Parts = std::map<std::string, std::string>;
using Calls = std::multiset<std::string>;

// Fails the first `attempts` attempts at one task.
std::function<void(Attempt&)> failing(TaskId task, int attempts) {
  return [=](Attempt& attempt) {
    if (TaskId{attempt.id.phase, attempt.id.task} == task && attempt.id.number < attempts) throw Error("oh");
  };
}

int64_t attempts_in(const FakeJob& fake, RunState state) {
  return std::ranges::count(fake.state.attempts, state, &AttemptState::state);
}

TEST_CASE("the reduces get what the maps committed, and give each partition back") {
  FakeJob fake(Pairs{{"mapreduce.job.reduces", "2"}});
  fake.run();
  CHECK(fake.committer.parts == Parts{{"part-00000", "a\t1\nc\t1\n"}, {"part-00001", "b\t1\n"}});
  CHECK(fake.outputs.calls == Calls{"close without 0", "release 0", "release 1"});
  CHECK(fake.state.counters.find(counter::kReduceShuffleBytes) == 12);
  CHECK(fake.state.counters.find(counter::kBytesWritten) == 12);
}

TEST_CASE("with no reduces each map writes a part") {
  FakeJob fake(Pairs{{"mapreduce.job.reduces", "0"}}, {"a", "b"});
  fake.run();
  CHECK(fake.committer.parts == Parts{{"part-00000", "a\t1\n"}, {"part-00001", "b\t1\n"}});
  CHECK(fake.outputs.calls.empty());
}

TEST_CASE("nothing of a failed attempt counts") {
  for (const TaskId task : {TaskId{Phase::kMap, 1}, TaskId{Phase::kReduce, 0}}) {
    FakeJob fake;
    fake.run(failing(task, 3));
    CHECK(fake.committer.parts == Parts{{"part-00000", "a\t1\nb\t1\nc\t1\n"}});
    CHECK(fake.committer.aborts == 3);
    CHECK(attempts_in(fake, RunState::kFailed) == 3);
    CHECK(fake.state.counters.find(counter::kMapOutputRecords) == 3);
    CHECK(fake.state.counters.find(counter::kReduceOutputRecords) == 3);
  }
}

TEST_CASE("a task that uses up its attempts fails the job, and no later task starts") {
  FakeJob fake(Pairs{{"pipes.jobs", "1"}, {"mapreduce.map.maxattempts", "2"}});
  CHECK_THROWS_AS(fake.run(failing({Phase::kMap, 1}, 9)), TaskFailed);
  REQUIRE(fake.state.attempts.size() == 3);
  const AttemptState& last = fake.state.attempts.back();
  CHECK(last.is_final);
  CHECK(last.describe_failure(5) == "map 1 (b:0+1) failed: oh");
  CHECK(last.repeat_command == "repeat 1");
  CHECK(fake.outputs.calls.empty());
}

TEST_CASE("a permanent error is not tried again") {
  FakeJob fake({}, {"a"});
  CHECK_THROWS_AS(fake.run([](Attempt&) { throw PermanentError("no"); }), TaskFailed);
  CHECK(fake.state.attempts.size() == 1);
}

TEST_CASE("a job goes on without as many tasks as it tolerates, and no more") {
  FakeJob lenient(Pairs{{"mapreduce.map.failures.maxpercent", "34"}});
  lenient.run(failing({Phase::kMap, 1}, 9));
  CHECK(lenient.committer.parts == Parts{{"part-00000", "a\t1\nc\t1\n"}});
  CHECK(lenient.outputs.calls.contains("close without 1"));

  FakeJob strict(Pairs{{"mapreduce.map.failures.maxpercent", "33"}});
  CHECK_THROWS_AS(strict.run(failing({Phase::kMap, 1}, 9)), TaskFailed);
}

TEST_CASE("the input of a reduce that was given up is preserved") {
  FakeJob fake(Pairs{{"mapreduce.job.reduces", "2"}, {"mapreduce.reduce.failures.maxpercent", "50"}});
  fake.run(failing({Phase::kReduce, 1}, 9));
  CHECK(fake.outputs.calls == Calls{"close without 0", "release 0", "preserve 1", "release 1"});
}

TEST_CASE("tasks that an earlier run finished or gave up are not run") {
  FakeJob fake;
  fake.committer.done[{Phase::kMap, 0}].add({"g", "n"}, 7);
  fake.given_up_maps = {2};
  fake.run();
  CHECK(fake.state.attempts.size() == 2);
  CHECK(fake.outputs.calls.contains("recover 0"));
  CHECK(fake.state.counters.find({"g", "n"}) == 7);
  CHECK(fake.state.progress(Phase::kMap).ended_tasks == 3);
}

TEST_CASE("an attempt that another process beats does not count") {
  FakeJob fake({}, {"a"});
  fake.run([&](Attempt& attempt) {
    if (attempt.id.phase == Phase::kMap) fake.committer.done[{Phase::kMap, 0}].add({"g", "n"}, 7);
  });
  CHECK(fake.state.attempts.front().state == RunState::kStopped);
  CHECK(fake.outputs.calls.contains("recover 0"));
  CHECK(fake.state.counters.find({"g", "n"}) == 7);
  CHECK_FALSE(fake.state.counters.find(counter::kMapInputRecords));
}

TEST_CASE("a failure stops the tasks that are running, and it is what is thrown") {
  FakeJob fake(Pairs{{"pipes.jobs", "2"}, {"mapreduce.map.maxattempts", "1"}}, {"a", "b"});
  std::latch both(2);
  const auto work = [&](Attempt& attempt) {
    both.arrive_and_wait();
    if (attempt.id.task == 1) throw Error("oh");
    attempt.context.stop.wait_for(std::chrono::seconds(30));
    attempt.context.check_stop();
  };
  CHECK_THROWS_AS(fake.run(work), TaskFailed);
  CHECK(attempts_in(fake, RunState::kStopped) == 1);
  CHECK(attempts_in(fake, RunState::kFailed) == 1);
}

TEST_CASE("a stopped job is cancelled, and no task is blamed") {
  FakeJob fake(Pairs{{"pipes.jobs", "1"}});
  CHECK_THROWS_AS(fake.run([](Attempt& attempt) { attempt.context.stop.raise(); }), Cancelled);
  CHECK(fake.state.attempts.size() == 1);
  CHECK(attempts_in(fake, RunState::kFailed) == 0);
}

TEST_CASE("an idle task makes room for another, but not past the running limit") {
  FakeJob fake(
      {{"pipes.jobs", "1"}, {"mapreduce.job.running.map.limit", "2"}, {"mapreduce.job.reduces", "0"}},
      {"a", "b", "c", "d"});
  std::latch first_two(2);
  std::atomic<int> running = 0;
  std::atomic<bool> was_over_limit = false;
  fake.run([&](Attempt& attempt) {
    if (++running > 2) was_over_limit = true;
    attempt.on_idle(true);
    if (attempt.id.task < 2) first_two.arrive_and_wait();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    --running;
  });
  CHECK_FALSE(was_over_limit);
  CHECK(fake.committer.parts.size() == 4);
}

TEST_CASE("two jobs in one process have their own hazards and their own stop") {
  shared_keeper();
  std::latch both(2);
  std::vector<std::string> hazards[2];
  bool succeeded[2] = {};
  const auto run = [&](int which) {
    FakeJob fake({}, {"a"});
    try {
      fake.run([&](Attempt& attempt) {
        if (attempt.id.phase == Phase::kReduce) return;
        warn_hazard("one topic", std::to_string(which));
        if (which == 1) attempt.context.stop.raise();
        both.arrive_and_wait();
      });
      succeeded[which] = true;
    } catch (const Cancelled&) {
      succeeded[which] = false;
    }
    hazards[which] = fake.context.log.hazards();
  };
  std::thread other(run, 1);
  run(0);
  other.join();
  CHECK(succeeded[0]);
  CHECK_FALSE(succeeded[1]);
  CHECK(hazards[0].back() == "0");
  CHECK(hazards[1].back() == "1");
}

}  // namespace
}  // namespace pipes::test
