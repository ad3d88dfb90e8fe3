#include "job/tasks.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "record/groups.h"
#include "record/stream.h"

namespace pipes {
namespace {

class NoRecords final : public SplitReader {
 public:
  Schema schema() const override { return {Type::kLong, Type::kText}; }
  Batch read() override { return {}; }
  uint64_t bytes_read() const override { return 0; }
};

// Says that a failure to read is no fault of the program that was waiting for the records.
class BlamedInput final : public RecordSource {
 public:
  explicit BlamedInput(RecordSource& source) : source_(source) {}

  Schema schema() const override { return source_.schema(); }

  Batch read() override {
    try {
      return source_.read();
    } catch (const PermanentError& error) {
      throw AttemptFailed({.summary = error.what(),
                           .details = {"the input cannot be read; the mapper is not at fault"},
                           .is_permanent = true});
    }
  }

 private:
  RecordSource& source_;
};

// Counts records, shows each batch to `observe`, and lets the attempt be stopped between batches.
class CountingSource final : public RecordSource {
 public:
  CountingSource(RecordSource& source, const Attempt& attempt, std::function<void(const Batch&)> observe = {})
      : source_(source), attempt_(attempt), observe_(std::move(observe)) {}

  Schema schema() const override { return source_.schema(); }

  Batch read() override {
    attempt_.check_stop();
    const Batch batch = source_.read();
    count += std::ssize(batch.records);
    if (observe_) observe_(batch);
    return batch;
  }

  int64_t count = 0;

 private:
  RecordSource& source_;
  const Attempt& attempt_;
  const std::function<void(const Batch&)> observe_;
};

class CountingSink final : public RecordSink {
 public:
  explicit CountingSink(RecordSink& sink, std::function<void(const Batch&)> observe = {})
      : sink_(sink), observe_(std::move(observe)) {}

  void write(const Batch& batch) override {
    count += std::ssize(batch.records);
    if (observe_) observe_(batch);
    sink_.write(batch);
  }
  void release_memory() override { sink_.release_memory(); }
  void finish() override { sink_.finish(); }

  int64_t count = 0;

 private:
  RecordSink& sink_;
  const std::function<void(const Batch&)> observe_;
};

// The size of one side of the records, as Hadoop serializes it.
int64_t serialized_bytes(const Batch& batch, Type type, std::string_view Record::*side) {
  size_t total = 0;
  size_t any_bits = 0;
  for (const Record& record : batch.records) {
    total += (record.*side).size();
    any_bits |= (record.*side).size();
  }
  if (type == Type::kBytes || type == Type::kTypedBytes) total += 4 * batch.records.size();
  if (type == Type::kText && any_bits < 128) total += batch.records.size();
  if (type == Type::kText && any_bits >= 128) {
    for (const Record& record : batch.records) total += vint_size_of(std::ssize(record.*side));
  }
  return static_cast<int64_t>(total);
}

std::unique_ptr<RunMaker> make_map_sorter(const Job& job, Attempt& attempt, Shuffle& shuffle) {
  if (job.combiner() == nullptr) return std::make_unique<Sorter>(shuffle, shuffle.store());

  const auto combine = [&job, &attempt](RecordSource& sorted, RecordSink& combined) {
    CountingSource input(sorted, attempt);
    CountingSink output(combined);
    job.combiner()->run(attempt, input, output);
    attempt.counters.add(counter::kCombineInputRecords, input.count);
    attempt.counters.add(counter::kCombineOutputRecords, output.count);
  };
  const int64_t megabytes = job.conf().get_int("mapreduce.task.io.sort.mb", 100);
  const double share = job.conf().get_double("mapreduce.map.sort.spill.percent", 0.8);
  if (megabytes < 1 || megabytes > 2047 || !(share > 0 && share <= 1)) {
    throw UsageError(
        "mapreduce.task.io.sort.mb must be from 1 to 2047, and mapreduce.map.sort.spill.percent above 0 and "
        "at most 1");
  }
  return std::make_unique<CombiningSorter>(
      shuffle, combine, 1 + static_cast<uint64_t>(share * static_cast<double>(megabytes << 20)));
}

}  // namespace

void run_map(const Job& job, Attempt& attempt, const Split& split, const OpenSink& open_output) {
  if (!split.ranges.empty()) {
    attempt.conf.set("mapreduce.map.input.file", split.ranges[0].uri);
    attempt.conf.set("mapreduce.map.input.start", std::to_string(split.ranges[0].start));
    attempt.conf.set("mapreduce.map.input.length", std::to_string(split.ranges[0].length));
  }
  const std::unique_ptr<SplitReader> reader =
      host_reads(job.conf()) ? job.input_format().open(split) : std::make_unique<NoRecords>();
  BlamedInput blamed(*reader);
  CountingSource input(blamed, attempt, [&](const Batch&) {
    attempt.input_done = std::min(reader->bytes_read(), split.length());
  });

  const Schema schema = job.mapper().output_schema(input.schema());
  int64_t bytes = 0;
  CountingSink output(open_output(schema), [&](const Batch& batch) {
    bytes += serialized_bytes(batch, schema.key, &Record::key) +
             serialized_bytes(batch, schema.value, &Record::value);
  });
  job.mapper().run(attempt, input, output);
  reader->check_unchanged();

  Counters& counters = attempt.counters;
  counters.add(counter::kMapInputRecords, input.count);
  counters.add(counter::kMapOutputRecords, output.count);
  counters.add(counter::kBytesRead, static_cast<int64_t>(reader->bytes_read()));
  if (job.reduces() > 0) {
    counters.add(counter::kMapOutputBytes, bytes);
    counters.add(counter::kCombineInputRecords, 0);
    counters.add(counter::kCombineOutputRecords, 0);
  }
  output.finish();
}

void run_reduce(const Job& job, Attempt& attempt, RecordSource& sorted, const OpenSink& open_output) {
  GroupFinder finder;
  int64_t groups = 0;
  CountingSource input(sorted, attempt, [&](const Batch& batch) {
    int64_t starts = 0;
    finder.walk(batch, [&](const Record&, bool starts_group) { starts += starts_group; });
    groups += starts;
    attempt.input_done += batch.records.size();
  });
  CountingSink output(open_output(job.reducer().output_schema(input.schema())));
  job.reducer().run(attempt, input, output);
  // A command may leave a little unread, but a stream is whole only if its end is seen.
  while (!input.read().empty()) {
  }

  attempt.counters.add(counter::kReduceInputGroups, groups);
  attempt.counters.add(counter::kReduceInputRecords, input.count);
  attempt.counters.add(counter::kReduceOutputRecords, output.count);
  output.finish();
}

std::vector<Run> sort_map(Job& job, Attempt& attempt, const Split& split) {
  return sort_map(job, attempt, split, [&](Schema schema) -> Shuffle& { return job.shuffle(schema); });
}

std::vector<Run> sort_map(const Job& job, Attempt& attempt, const Split& split,
                          const std::function<Shuffle&(Schema)>& shuffle_for) {
  std::unique_ptr<RunMaker> sorter;
  run_map(job, attempt, split, [&](Schema schema) -> RecordSink& {
    return *(sorter = make_map_sorter(job, attempt, shuffle_for(schema)));
  });
  std::vector<Run> runs = sorter->take_runs();
  for (const Run& run : runs)
    attempt.counters.add(counter::kSpilledRecords, static_cast<int64_t>(run.spilled_records));
  return runs;
}

std::optional<Failure> try_attempt(Attempt& attempt, const std::function<void()>& work) {
  try {
    work();
  } catch (const Cancelled&) {
    throw;
  } catch (const OutputClosed&) {
    throw;
  } catch (const UpstreamFailure&) {
    throw;
  } catch (AttemptFailed& error) {
    return std::move(error.failure);
  } catch (const std::bad_alloc&) {
    return Failure{"out of memory; try a smaller --memory or fewer --jobs"};
  } catch (const std::exception& error) {
    return Failure{.summary = error.what(),
                   .is_permanent = dynamic_cast<const PermanentError*>(&error) != nullptr};
  }
  if (attempt.log.size() > 0) log(Level::kTaskOutput, attempt.log.text());
  if (attempt.bad_reports > 0) {
    warn_hazard("reporter line", fmt::format("{} {} dropped {}, the first being \"{}\". The forms are "
                                             "reporter:counter:GROUP,NAME,AMOUNT, with a "
                                             "whole number and no blank before it, and reporter:status:TEXT",
                                             name_of(attempt.id.phase), attempt.id.task,
                                             count_of(attempt.bad_reports, "malformed reporter line"),
                                             excerpt(attempt.first_bad_report)));
  }
  return std::nullopt;
}

void point_out_stray_lines(const Job& job, RecordSource& input, Failure& failure) {
  if (!failure.exit || failure.is_permanent || !job.conf().has("pipes.map.command") ||
      input.schema() != Schema())
    return;
  constexpr size_t kShown = 3;
  uint64_t count = 0;
  uint64_t strays = 0;
  std::vector<std::string> shown;
  for (Batch batch; count < failure.records_sent && !(batch = input.read()).empty();
       count += batch.records.size()) {
    for (const Record& record : batch.records) {
      if (!record.value.empty()) continue;
      ++strays;
      if (shown.size() == kShown) continue;
      std::string line = '"' + excerpt(record.key, 80) + '"';
      if (shown.empty() || shown.back() != line) shown.push_back(std::move(line));
    }
  }
  if (strays == 0 || strays > count / 2) return;
  failure.details.push_back(
      fmt::format("unlike the rest of its input, {} had no value: {}. Does the mapper print to stdout what "
                  "it meant for stderr?",
                  count_of(strays, "line"), join(shown, ", ")));
}

std::string describe_partition(int partition, uint32_t partitions) {
  return fmt::format("partition {} of {}", partition, partitions);
}

std::string describe_failure(const AttemptId& id, std::string_view input, const Failure& failure,
                             size_t max_lines) {
  const size_t stderr_lines =
      std::max<size_t>(max_lines - std::min(max_lines, failure.details.size() + 1), 2);
  return fmt::format("{} {} ({}) failed: {}", name_of(id.phase), id.task, printable(input),
                     failure.text(stderr_lines));
}

}  // namespace pipes
