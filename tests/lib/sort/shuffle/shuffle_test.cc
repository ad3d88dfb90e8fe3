#include <algorithm>
#include <thread>

#include "base/error.h"
#include "order/key_fields.h"
#include "order/key_order.h"
#include "shuffle/merge.h"
#include "shuffle/sorter.h"
#include "support/content.h"
#include "support/plain_key_fields.h"
#include "support/settings.h"

namespace pipes::test {
namespace {

using Less = std::function<bool(const std::string&, const std::string&)>;
using MakeKey = std::function<std::string()>;

// Values are numbered, or else so few that records repeat and are folded.
Pairs random_pairs(Random& random, size_t count, const MakeKey& make_key) {
  const size_t values = random() % 2 == 0 ? count : 1 + random() % 2;
  const std::string padding(random() % 3 == 0 ? 100 : 0, ' ');  // So that runs are compressed.
  Pairs pairs;
  for (size_t i = 0; i < count; ++i) pairs.emplace_back(make_key(), std::to_string(i % values) + padding);
  return pairs;
}

// Small enough, mostly, for spills and for merges of merges.
ShuffleLimits random_limits(Random& random, const Folder& folder) {
  ShuffleLimits limits(uint64_t{64} << 20, 1 + static_cast<int>(random() % 4), true, folder.path());
  if (random() % 4 == 0) return limits;
  limits.sort_buffer_bytes = size_t{16} << (10 + random() % 6);
  limits.run_bytes = limits.combiner_input_bytes = random() % 2 * (size_t{1} << 20);
  limits.merge_bytes = size_t{1} << (10 + random() % 10);
  return limits;
}

// Cuts `pairs` among maps that run at once.
void run_maps(Random& random, Shuffle& shuffle, const Pairs& pairs) {
  const size_t maps = 1 + random() % 5;
  std::vector<std::jthread> threads;
  for (size_t map = 0; map < maps; ++map) {
    threads.emplace_back([&, map, batch_size = 1 + random() % 1500] {
      Sorter sorter(shuffle, shuffle.store());
      const auto bound = [&](size_t i) {
        return pairs.begin() + static_cast<ptrdiff_t>(pairs.size() * i / maps);
      };
      write_all({bound(map), bound(map + 1)}, sorter, batch_size);
      shuffle.add(static_cast<int>(map), sorter.take_runs());
    });
  }
}

void check_shuffle(Random& random, const Configuration& conf, Type type, const Pairs& pairs,
                   const Less& less) {
  const Folder folder;
  Shuffle shuffle(conf, {type, Type::kText}, random() % 2 == 0 ? 1 : 2 + random() % 6,
                  random_limits(random, folder));
  run_maps(random, shuffle, pairs);

  std::vector<Pairs> expected(shuffle.partitions());
  PairSource source(pairs, {}, 1);
  std::vector<uint32_t> storage;
  for (const Pair& pair : pairs) {
    const Batch batch = shuffle.partition(source.read(), storage);
    expected[batch.partitions.empty() ? 0 : batch.partitions[0]].push_back(pair);
  }
  for (uint32_t partition = 0; partition < expected.size(); ++partition) {
    std::ranges::stable_sort(expected[partition], less, &Pair::first);
    CHECK(shuffle.record_count(partition) == expected[partition].size());
    REQUIRE((read_all(*shuffle.open(partition)) == expected[partition]));
  }
}

TEST_CASE("the shuffle is a stable sort of bytes, for keys of every shape") {
  Random random(1);
  const std::string_view ends("\0\1\xfe\xff", 4);
  int serial = 0;
  const MakeKey shapes[] = {
      [&] { return random_text(random, 3, "ab"); },
      [&] { return random_text(random, 20, ends); },
      [&] { return random_text(random, 12, "abcdefghijklmnopqrstuvwxyz"); },
      [&] {
        return "https://site" + random_text(random, 1, "012") + std::string(40, '/') +
               random_text(random, 9, "xy");
      },
      [&] { return std::string(random() % 300, 'p') + random_text(random, 2, ends); },
      [&] {
        return std::string(random() % 2000 == 0 ? random() % 30 : 30, 'p') + random_text(random, 5, "pq");
      },
      [&] { return std::to_string(1'000'000 + ++serial / 3); },
      [&] { return std::to_string(9'000'000 - ++serial / 3); },
      [&] { return random() % 3000 == 0 ? std::string(600'000, 'b') : random_text(random, 4, "abc"); },
      [&] {
        const size_t shared = random() % 20 == 0 ? BlockWriter::kMaxCutKeyBytes - 2 : 95;
        return std::string(shared, 'c') + random_text(random, 4, "abcdefgh");
      },
      [] { return std::string("all the same"); },
      [] { return std::string(); },
  };
  for (int round = 0; round < 60; ++round) {
    INFO("round ", round);
    const size_t count = round < 12 ? 25'000 : random() % (size_t{1} << random() % 13);
    check_shuffle(random, {}, Type::kText, random_pairs(random, count, shapes[round % 12]), std::less<>());
  }
}

TEST_CASE("a run gives its memory back, so that later ones are not spilled") {
  Random random(6);
  const Folder folder;
  const auto store = std::make_shared<RunStore>(size_t{3} << 20, folder.path());
  Pairs pairs;
  for (int i = 0; i < 20'000; ++i)
    pairs.emplace_back("k", random_text(random, 200, "abcdefghijklmnopqrstuvwxyz"));
  for (int round = 0; round < 5; ++round) {
    RunWriter writer(store);
    write_all(pairs, writer);
    const Run run = writer.take();
    CHECK(run.spilled_records == 0);
    CHECK(read_all(*open_run({run, 0}, {}, 64)) == pairs);
  }
}

TEST_CASE("releasing a spilled partition leaves its neighbours whole") {
  Random random(7);
  const Folder folder;
  RunWriter writer(std::make_shared<RunStore>(0, folder.path()));
  Pairs pairs;
  for (int i = 0; i < 2'000; ++i)
    pairs.emplace_back("k", random_text(random, 200, "abcdefghijklmnopqrstuvwxyz"));
  for (const uint32_t partition : {0, 1, 2}) {
    writer.set_partition(partition);
    write_all(pairs, writer);
  }
  Run run = writer.take();
  run.release(1);
  for (const uint32_t partition : {0, 2}) CHECK(read_all(*open_run({run, partition}, {}, 64)) == pairs);
  run.store->close();
}

TEST_CASE("a run of any number of partitions keeps a few entries of its index, and finds each partition") {
  const Folder folder;
  for (const uint32_t partitions : {2, 3, 64, 65, 4096, 4097, 9000}) {
    RunWriter writer(std::make_shared<RunStore>(partitions % 2 * 100'000, folder.path()));
    const auto pairs_of = [](uint32_t partition) { return Pairs{{std::to_string(partition), "v"}}; };
    for (uint32_t partition = 0; partition < 2 * partitions; partition += 2) {
      writer.set_partition(partition);
      write_all(pairs_of(partition), writer);
    }
    const Run run = writer.take();
    CHECK(run.root.size() <= 2);
    for (uint32_t partition = 0; partition <= 2 * partitions; ++partition) {
      const bool is_used = partition % 2 == 0 && partition < 2 * partitions;
      REQUIRE(read_all(*open_run({run, partition}, {}, 64)) == (is_used ? pairs_of(partition) : Pairs()));
    }
  }
}

// With no folder to spill to, a merge of several passes fails.
TEST_CASE("a merge takes one pass if the largest records of its runs fit its memory, and more if not") {
  for (const size_t value_bytes : {1'000, 3'000'000}) {
    ShuffleLimits limits(uint64_t{16} << 20, 1, false, "/no/such/folder");
    Shuffle shuffle({}, {}, 1, limits);
    const auto store = std::make_shared<RunStore>(size_t{64} << 20, "");
    for (int map = 0; map < 8; ++map) {
      Sorter sorter(shuffle, store);
      write_all({{"key", std::string(value_bytes, 'v')}}, sorter);
      shuffle.add(map, sorter.take_runs());
    }
    CHECK((error_of([&] { shuffle.open(0); }) == "no error") == (value_bytes == 1'000));
  }
}

TEST_CASE("a stop ends a merge of several passes, and the last pass too") {
  Random random(8);
  const Folder folder;
  ShuffleLimits limits(0, 1, false, folder.path());
  limits.sort_buffer_bytes = limits.merge_bytes = 16 << 10;
  bool is_stopped = false;
  limits.check_stop = [&] {
    if (is_stopped) throw Cancelled();
  };
  Shuffle shuffle({}, {}, 1, limits);
  run_maps(random, shuffle, random_pairs(random, 5'000, [&] { return std::to_string(random()); }));
  const std::unique_ptr<RecordSource> merged = shuffle.open(0);
  is_stopped = true;
  CHECK_THROWS_AS(merged->read(), Cancelled);
  CHECK_THROWS_AS(shuffle.open(0), Cancelled);
}

TEST_CASE("a run holds a long prefix of its keys about once") {
  Random random(5);
  const Folder folder;
  Shuffle shuffle({}, {}, 1, {uint64_t{64} << 20, 1, false, folder.path()});
  Pairs pairs;
  for (int i = 0; i < 10'000; ++i) pairs.emplace_back(std::string(100, 'p') + std::to_string(random()), "");
  run_maps(random, shuffle, pairs);
  CHECK(shuffle.bytes_of(0) < 30 * pairs.size());
}

TEST_CASE("the shuffle is a stable sort under random key-field options") {
  Random random(2);
  for (int round = 0; round < 40; ++round) {
    const PlainKeyFields plain(random);
    INFO(plain.options);
    const Configuration conf =
        settings({{"mapreduce.job.output.key.comparator.class", std::string(kKeyFieldComparator)},
                  {"mapreduce.partition.keycomparator.options", plain.options},
                  {"mapreduce.map.output.key.field.separator", plain.separator}});
    check_shuffle(random, conf, Type::kText,
                  random_pairs(random, 300, [&] { return plain.random_key(random); }),
                  [&](const std::string& a, const std::string& b) { return plain.compare(a, b) < 0; });
  }
}

// key_order_test.cc holds each order's sort keys to its plain meaning.
TEST_CASE("the shuffle is a stable sort under every comparator class, for every key type that it takes") {
  Random random(3);
  const auto number = [&] { return static_cast<int64_t>(random()) >> (40 + random() % 24); };
  const std::pair<Type, MakeKey> types[] = {
      {Type::kText, [&] { return random_text(random, 9, "ab\xff"); }},
      {Type::kBytes, [&] { return random_text(random, 9, std::string_view("\0\x80", 2)); }},
      {Type::kInt, [&] { return content(static_cast<int32_t>(number())); }},
      {Type::kLong, [&] { return content(number()); }},
      {Type::kFloat, [&] { return content(static_cast<float>(number()) / 7); }},
      {Type::kDouble, [&] { return content(static_cast<double>(number()) / 7); }},
  };
  std::vector<std::string_view> classes = comparator_class_names();
  classes.emplace_back("");
  size_t tried = 0;
  for (const std::string_view name : classes) {
    for (const auto& type : types) {
      INFO(name, " on ", class_name_of(type.first));
      const Configuration conf = settings({{"mapreduce.job.output.key.comparator.class", std::string(name)}});
      std::unique_ptr<KeyOrder> order;
      if (error_of([&] { order = make_key_order(conf, type.first); }) != "no error") continue;
      const auto sort_key = [&](const std::string& key) {
        Buffer out;
        order->append_sort_key({(key + std::string(kPaddingBytes, '\0')).data(), key.size()}, out);
        return std::string(out.view());
      };
      check_shuffle(random, conf, type.first, random_pairs(random, 600, type.second),
                    [&](const std::string& a, const std::string& b) { return sort_key(a) < sort_key(b); });
      ++tried;
    }
  }
  CHECK(tried >= 2 * std::size(types));
}

TEST_CASE("a record that is out of order in its run follows the one before it, as in a heap of runs") {
  Random random(4);
  for (int round = 0; round < 300; ++round) {
    std::vector<Pairs> runs(random() % 7);
    std::vector<std::unique_ptr<RecordSource>> sources;
    size_t left = 0;
    for (Pairs& run : runs) {
      for (size_t count = random() % 12; count > 0; --count)
        run.emplace_back(random_text(random, 9, "ab"), std::to_string(++left));
      std::ranges::sort(run);
      if (run.size() > 1) std::swap(run[random() % run.size()], run[random() % run.size()]);
      sources.push_back(std::make_unique<PairSource>(run, Schema(), 1 + random() % 5));
    }
    Pairs expected;
    for (; left > 0; --left) {
      Pairs& least = *std::ranges::min_element(runs, [](const Pairs& a, const Pairs& b) {
        return !a.empty() && (b.empty() || a[0].first < b[0].first);
      });
      expected.push_back(least[0]);
      least.erase(least.begin());
    }
    REQUIRE((read_all(*merge_runs(std::move(sources), {})) == expected));
  }
}

TEST_CASE("a combiner sees the same stretches whatever the memory") {
  Random random(5);
  const Pairs pairs = random_pairs(random, 20'000, [&] { return random_text(random, 6, "abc"); });
  std::optional<std::vector<Pairs>> first;
  for (int round = 0; round < 6; ++round) {
    const Folder folder;
    Shuffle shuffle({}, {}, 3, random_limits(random, folder));
    std::vector<Pairs> seen;
    CombiningSorter sorter(
        shuffle, [&](RecordSource& sorted, RecordSink&) { seen.push_back(read_all(sorted)); }, 100'000);
    write_all(pairs, sorter, 1 + random() % 2000);
    CHECK(seen.size() > 9);
    if (!first) first = seen;
    CHECK((seen == *first));
  }
}

TEST_CASE("a spill that has been damaged is an error") {
  const Folder folder;
  RunStore store(0, folder.path());
  StoredBlock block = store.put("some records", 0);
  Buffer buffer;
  CHECK(store.get(block, buffer) == "some records");
  ++block.offset;
  CHECK_FAILS_WITH("is damaged at byte 1", store.get(block, buffer));
}

}  // namespace
}  // namespace pipes::test
