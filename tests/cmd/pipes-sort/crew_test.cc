#include "crew.h"

#include <thread>

#include "base/error.h"
#include "support/support.h"

namespace pipes::test {
namespace {

TEST_CASE("a crew does each task once, however many threads it has") {
  for (const size_t threads : {1, 3, 40}) {
    Crew crew(threads, 0);
    for (const size_t count : {0, 1, 25}) {
      std::vector<int> calls(count);
      crew.run(count, [&](size_t number) { ++calls[number]; });
      CHECK(calls == std::vector<int>(count, 1));
    }
  }
}

TEST_CASE("the first failure of a crew stops its other tasks, and is the one reported") {
  Crew crew(3, 0);
  std::atomic<int> started = 0;
  CHECK_FAILS_WITH("the third fails", crew.run(10, [&](size_t number) {
    ++started;
    if (number == 2) throw Error("the third fails");
    for (;; std::this_thread::yield()) crew.check_stop();
  }));
  CHECK(started == 3);
}

TEST_CASE("past their share, large buffers grow only for the oldest task") {
  Crew crew(4, 0);
  std::vector<size_t> order;
  crew.run(12, [&](size_t number) {
    const Buffer large(2 * Buffer::kLargeBytes);
    order.push_back(number);
  });
  CHECK(order.size() == 12);
  CHECK(std::ranges::is_sorted(order));
}

}  // namespace
}  // namespace pipes::test
