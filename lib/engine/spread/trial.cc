#include "spread/trial.h"

#include <algorithm>
#include <future>
#include <numeric>

#include "base/text.h"
#include "conf/keys.h"
#include "spread/piece.h"

namespace pipes {
namespace {

using Units = std::span<const Unit>;

constexpr uint64_t kFirstSampleBytes = 64 << 10;

// Why a program does not pass.
struct Refusal {
  std::string reason;
};

uint64_t weight_of_units(Units units) {
  uint64_t weight = 0;
  for (const Unit unit : units) {
    for (const Record& record : unit) weight += weight_of(record);
  }
  return weight;
}

// As many as weigh `weight`, or the least that a test needs.
Units first_units(Units units, uint64_t weight) {
  size_t count = 0;
  for (uint64_t sum = 0; count < units.size() && (sum < weight || count < Sample::kLeastUnits); ++count)
    sum += weight_of_units(units.subspan(count, 1));
  return units.first(count);
}

class UnitSource final : public RecordSource {
 public:
  UnitSource(Schema schema, Units units) : schema_(schema), rest_(units) {}

  Schema schema() const override { return schema_; }

  Batch read() override {
    if (rest_.empty()) return {};
    return {std::exchange(rest_, rest_.subspan(1)).front()};
  }

 private:
  const Schema schema_;
  Units rest_;
};

// What one run wrote.
struct Probe final : RecordSink {
  explicit Probe(size_t its_budget_bytes) : budget_bytes(its_budget_bytes) {}

  void write(const Batch& batch) override {
    for (const Record& record : batch.records) {
      if (written.memory_bytes() + weight_of(record) > budget_bytes)
        throw Refusal{"wrote more for a small sample than --memory leaves room to compare"};
      written.add(record);
    }
  }
  void finish() override {}

  size_t budget_bytes;
  RecordList written;
  double seconds = 0;
};

std::vector<Record> records_of(std::span<const Probe> probes) {
  std::vector<Record> all;
  for (const Probe& probe : probes) std::ranges::copy(probe.written.records(), std::back_inserter(all));
  return all;
}

bool same_record(const Record& a, const Record& b) { return a.key == b.key && a.value == b.value; }

bool same_records(std::span<const Record> a, std::span<const Record> b) {
  return std::ranges::equal(a, b, same_record);
}

std::vector<Record> sorted_by(const KeyOrder& order, std::span<const Record> records) {
  std::vector<std::pair<std::string, Record>> keyed;
  Buffer sort_key;
  for (const Record& record : records) {
    sort_key.clear();
    order.append_sort_key(record.key, sort_key);
    keyed.emplace_back(sort_key.view(), record);
  }
  std::ranges::stable_sort(keyed, {}, &decltype(keyed)::value_type::first);
  std::vector<Record> sorted;
  sorted.reserve(keyed.size());
  for (const auto& entry : keyed) sorted.push_back(entry.second);
  return sorted;
}

std::set<std::string_view> keys_in(std::span<const Record> records) {
  std::set<std::string_view> found;
  for (const Record& record : records) found.insert(record.key);
  return found;
}

// The unit whose key is most like the one before, which is where a reducer that groups by less would suffer.
size_t riskiest_start(Units units) {
  const auto shared_bytes = [&](size_t index) {
    const std::string_view key = units[index].front().key;
    return std::ranges::mismatch(key, units[index - 1].back().key).in1 - key.begin();
  };
  size_t best = units.size() / 2;
  for (size_t i = 1; i < units.size(); ++i) {
    if (shared_bytes(i) > shared_bytes(best)) best = i;
  }
  return best;
}

class Tester {
 public:
  Tester(const Trial& trial, Schema schema)
      : trial_(trial), input_schema_(schema), output_schema_(trial.step.output_schema(schema)) {}

  // Returns false if the program wrote nothing, which proves nothing. Throws Refusal.
  bool test(Units sample) {
    std::vector<Unit> units(sample.begin(), sample.end());
    size_t single = units.size() / 2;
    if (trial_.role == Role::kMapper) {
      // Records that come twice, near and far, show a mapper that remembers them.
      units.insert(units.begin() + static_cast<ptrdiff_t>(single) + 1, sample[single]);
      std::ranges::copy(sample.subspan(1, std::min<size_t>(8, sample.size() - 1)), std::back_inserter(units));
      ++single;
    } else {
      single = riskiest_start(units);
    }
    const Units all = units;
    std::vector<Units> inputs = {all, all.subspan(single, 1), all.first(single)};
    if (single + 1 < all.size()) inputs.push_back(all.subspan(single + 1));
    std::vector<Probe> probes = run_all(inputs, inputs[0]);
    measure(probes[0].seconds, probes[1].seconds, weight_of_units(all));
    std::swap(inputs[1], inputs[2]);
    std::swap(probes[1], probes[2]);
    compare(probes[0], std::span(probes).subspan(1));

    if (probes[2].written.size() > 0) return true;
    for (size_t i = probes.size() - 1; i > 0; --i) {
      if (probes[i].written.size() == 0) continue;
      narrow_down(inputs[i], std::move(probes[i]));
      return true;
    }
    return false;
  }

 private:
  // A filter that skips a header passes if it would have dropped each piece's first record anyway. So what
  // gave output is cut again and again, until a single unit gives some.
  void narrow_down(Units units, Probe whole) {
    for (size_t least = 1; units.size() > 1;) {
      const size_t head = std::min(std::max(units.size() / whole.written.size(), least), units.size() / 2);
      const std::vector<Units> halves = {units.first(head), units.subspan(head)};
      std::vector<Probe> probes = run_all(halves, {});
      compare(whole, probes);
      const size_t kept = probes[0].written.size() > 0 ? 0 : 1;
      least = kept == 0 ? 1 : 2 * head;
      units = halves[kept];
      whole = std::move(probes[kept]);
    }
  }

  void measure(double whole_seconds, double single_seconds, uint64_t weight) const {
    constexpr double kNoiseSeconds = 0.004;
    const double work_seconds = whole_seconds - single_seconds;
    if (work_seconds > kNoiseSeconds + single_seconds / 8)
      trial_.pace.seconds_per_byte = work_seconds / static_cast<double>(weight);
    trial_.pace.start_seconds = std::min(whole_seconds, single_seconds);
  }

  std::vector<Probe> run_all(const std::vector<Units>& inputs, Units whole) {
    std::vector<std::future<Probe>> runs;
    for (const Units input : inputs) {
      const int piece = input.data() == whole.data() && input.size() == whole.size() ? 0 : ++pieces_;
      runs.push_back(std::async(launch(), [=, this] {
        return run(trial_.step, trial_.role, piece, UnitSource(input_schema_, input));
      }));
    }
    std::vector<Probe> probes;
    probes.reserve(runs.size());
    for (std::future<Probe>& each : runs) probes.push_back(each.get());
    return probes;
  }

  std::launch launch() const { return trial_.cores > 1 ? std::launch::async : std::launch::deferred; }

  // `piece` is 0 for the whole sample.
  Probe run(const Step& step, Role role, int piece, UnitSource input) const {
    Log unheard;
    const LogScope scope(unheard);
    const Job& job = trial_.job;
    const AttemptId id{job.spec.id, role == Role::kReducer ? Phase::kReduce : Phase::kMap,
                       trial_.task + (role == Role::kMapper ? piece : 0)};
    Attempt attempt(job.context, id, job.settings, trial_.stop);
    if (role == Role::kMapper) {
      const std::vector<std::string>& names = trial_.file_names;
      attempt.conf.set(keys.input_file, literal(names[piece == 0 ? 0 : 1 + piece % (names.size() - 1)]));
      attempt.conf.set(keys.input_start, piece);
      attempt.conf.set(keys.input_length, piece + 1);
    }
    Probe probe(trial_.budget_bytes);
    const Stopwatch watch;
    try {
      run_piece(step, attempt, input, probe);
    } catch (const Error& error) {
      const std::vector<std::string> words = last_words(attempt);
      throw Refusal{fmt::format("failed on {}a sample: {}{}", piece == 0 ? "" : "a piece of ",
                                excerpt(error.what()), words.empty() ? "" : "; " + words[0])};
    }
    probe.seconds = watch.seconds();
    return probe;
  }

  static std::vector<std::string> last_words(const Attempt& attempt) {
    const std::string tail = attempt.log.tail(0);
    std::vector<std::string> lines;
    for (const std::string_view line : last_lines(tail, 1)) lines.push_back(excerpt(line));
    return lines;
  }

  void compare(const Probe& whole, std::span<const Probe> pieces) const {
    const std::vector<Record> expected = whole.written.records();
    const std::vector<Record> found = records_of(pieces);
    if (same_records(expected, found) || reduce_alike(expected, found)) return;
    const auto [one, other] = std::ranges::mismatch(expected, found, same_record);
    throw Refusal{fmt::format(
        "wrote {} in place of {} when a sample was cut in pieces, as one does that {}",
        other == found.end() ? "nothing" : quote(*other), one == expected.end() ? "nothing" : quote(*one),
        trial_.role == Role::kMapper
            ? "skips a header, numbers its lines, remembers earlier ones or reads its file's name"
            : "prints a total or a top ten, or carries something from key to key")};
  }

  // A mapper that sums in a table writes the same keys from pieces, only more often.
  bool reduce_alike(std::span<const Record> of_whole, std::span<const Record> of_pieces) const {
    if (trial_.role != Role::kMapper || trial_.job.spec.reduces == 0) return false;
    const std::unique_ptr<KeyOrder> order = make_key_order(trial_.job.settings, output_schema_.key);
    const std::vector<Record> whole = sorted_by(*order, of_whole);
    const std::vector<Record> pieces = sorted_by(*order, of_pieces);
    if (same_records(whole, pieces)) return true;
    if (trial_.reducer == nullptr || pieces.size() <= whole.size() || keys_in(whole) != keys_in(pieces))
      return false;
    const auto reduce = [this](Unit sorted) {
      return run(*trial_.reducer, Role::kReducer, 0, UnitSource(output_schema_, {&sorted, 1}));
    };
    std::future<Probe> reduced_whole = std::async(launch(), reduce, Unit(whole));
    const Probe reduced_pieces = reduce(pieces);
    return same_records(reduced_whole.get().written.records(), reduced_pieces.written.records());
  }

  std::string quote(const Record& record) const {
    std::string text;
    append_text(text, output_schema_.key, record.key);
    if (!record.value.empty()) append_text(text += '\t', output_schema_.value, record.value);
    return '"' + excerpt(text, 60) + '"';
  }

  const Trial& trial_;
  const Schema input_schema_;
  const Schema output_schema_;
  int pieces_ = 0;
};

}  // namespace

std::optional<std::string> try_in_pieces(const Trial& trial, const Sample& sample) {
  const std::vector<Record> records = sample.list().records();
  const std::vector<Unit> units = sample.units_of(records);
  if (units.size() < 2) return "has too few records or keys in a sample to be tested";
  Tester tester(trial, sample.schema());
  try {
    // The test is a small part of one core's share of the work. It grows only for a program that is quick
    // and silent.
    uint64_t weight = std::min(kFirstSampleBytes, sample.input_weight / (16 * trial.cores));
    for (Units taken; taken.size() < units.size(); weight = 8 * weight_of_units(taken)) {
      taken = first_units(units, weight);
      if (tester.test(taken)) return std::nullopt;
      if (trial.pace.seconds_per_byte * static_cast<double>(weight_of_units(taken)) > 0.25) break;
    }
    return "wrote nothing for a sample, so it could not be tested";
  } catch (const Refusal& refusal) {
    return refusal.reason;
  }
}

}  // namespace pipes
