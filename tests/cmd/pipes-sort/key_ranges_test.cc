#include "key_ranges.h"

#include <algorithm>

#include "placed_text.h"
#include "segment/segments.h"
#include "shuffle/sorter.h"
#include "support/settings.h"
#include "support/support.h"

namespace pipes::test {
namespace {

void add_runs(Shuffle& shuffle, int runs, size_t records, const std::function<Pair()>& make_pair) {
  for (int run = 0; run < runs; ++run) {
    Pairs pairs(records);
    std::ranges::generate(pairs, make_pair);
    Sorter sorter(shuffle, shuffle.store());
    write_all(pairs, sorter, 500);
    shuffle.add(run, sorter.take_runs());
  }
}

std::string text_of(const std::function<void(RecordSink&)>& write) {
  StringSink text;
  const std::unique_ptr<RecordSink> writer = make_text_writer(text, {}, {});
  write(*writer);
  writer->finish();
  return text.bytes;
}

// Checks that the ranges join into the whole merge at the places that the cuts give. Returns the share of the
// largest.
double check_ranges(const Shuffle& shuffle, size_t count, size_t budget_bytes) {
  Crew crew(3, SIZE_MAX);
  const std::vector<Cut> cuts = cut_into_ranges(shuffle, count, crew);
  std::vector<std::string> texts(count);
  crew.run(count, [&](size_t number) {
    texts[number] = text_of([&](RecordSink& sink) {
      merge_range(shuffle, cuts, number, budget_bytes, [&](const Batch& batch) { sink.write(batch); });
    });
  });
  std::string joined;
  for (size_t number = 0; number < count; ++number) {
    CHECK(cuts[number].weight == joined.size());
    joined += texts[number];
  }
  REQUIRE((joined == text_of([&](RecordSink& sink) { shuffle.write_to(sink); })));
  return static_cast<double>(std::ranges::max(texts, {}, &std::string::size).size()) /
         static_cast<double>(joined.size());
}

TEST_CASE("ranges of keys join into the whole merge, and each knows its place in the text") {
  Random random(1);
  const std::function<std::string()> shapes[] = {
      [&] { return std::to_string(random()); },
      [&] { return random_text(random, 2, "01"); },
      [&] {
        return std::string(random() % 3 == 0 ? "5" : "") +
               random_text(random, random() % 2 * 6, "0123456789");
      },
      [&] { return std::string(200, '7') + std::to_string(random() % 999); },
      [&] { return std::string(random() % 40 == 0 ? 4090 : 0, '3') + random_text(random, 12, "234"); },
  };
  const Configuration by_number =
      settings({{"mapreduce.job.output.key.comparator.class", std::string(kKeyFieldComparator)},
                {"mapreduce.partition.keycomparator.options", "-k1,1nr"}});
  for (int round = 0; round < 30; ++round) {
    INFO("round ", round);
    const Folder folder;
    ShuffleLimits limits(uint64_t{64} << 20, 2, false, folder.path());
    limits.run_bytes = random() % 3 * (size_t{1} << 20);
    Shuffle shuffle(round % 3 == 0 ? by_number : Configuration(), {}, round % 2 == 0 ? 1 : 2 + random() % 20,
                    limits);
    weigh_as_text(shuffle, {});
    const std::string padding(random() % 2 * 300, ' ');
    const size_t values = random() % 3 == 0 ? 1 : SIZE_MAX;
    size_t serial = 0;
    add_runs(shuffle, 1 + static_cast<int>(random() % 6), round < 5 ? 1 : 1 + random() % 3000,
             [&] { return Pair(shapes[round % 5](), std::to_string(++serial % values) + padding); });
    check_ranges(shuffle, 2 + random() % 15, random() % 2 == 0 ? 0 : SIZE_MAX);
  }
}

TEST_CASE("ranges are about equal, even if the keys are all the same or come in order") {
  Random random(2);
  int serial = 100'000;
  const std::function<std::string()> shapes[] = {[&] { return std::to_string(random()); },
                                                 [&] { return std::to_string(++serial); },
                                                 [] { return std::string("huge"); }};
  for (const auto& make_key : shapes) {
    for (const int runs : {1, 256}) {
      Shuffle shuffle({}, {}, 1, {uint64_t{64} << 20, 1, false, ""});
      weigh_as_text(shuffle, {});
      add_runs(shuffle, runs, 10'240 / runs, [&] { return Pair(make_key(), std::to_string(random())); });
      CHECK(check_ranges(shuffle, 8, SIZE_MAX) < 1.5 / 8);
    }
  }
}

}  // namespace
}  // namespace pipes::test
