// ValueAggregatorReducer and ValueAggregatorCombiner: a key 'Function:id' says what to make of its values.
#include <strings.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"
#include "stock/stock_step.h"

namespace pipes {
namespace {

// What one key's values have come to so far. Each function uses one member.
struct Total {
  bool is_first = true;
  int64_t integer = 0;
  double real = 0;
  std::string text;
  std::map<std::string, int64_t, std::less<>> items;

  void clear() {
    is_first = true;
    real = 0;
    integer = 0;
    text.clear();
    items.clear();
  }

  int64_t& item(std::string_view name) {
    const auto found = items.find(name);
    return found != items.end() ? found->second : items[std::string(name)];
  }
};

int64_t to_long(std::string_view text) {
  if (const std::optional<int64_t> number = parse_integer(text)) return *number;
  throw PermanentError("expected a whole number, got '{}'", excerpt(text));
}

void add_wrapping(int64_t& sum, int64_t number) { __builtin_add_overflow(sum, number, &sum); }

// String.compareTo's order, in which U+E000 to U+FFFF (lead bytes EE and EF) come after all higher
// characters.
bool is_before_in_utf16(std::string_view left, std::string_view right) {
  const auto rank = [](unsigned char byte) { return byte == 0xee || byte == 0xef ? byte + 0x10 : byte; };
  return std::ranges::lexicographical_compare(left, right, {}, rank, rank);
}

void add_long_sum(Total& total, std::string_view value) { add_wrapping(total.integer, to_long(value)); }

void add_long_max(Total& total, std::string_view value) {
  total.integer = std::max(to_long(value), total.is_first ? INT64_MIN : total.integer);
}

void add_long_min(Total& total, std::string_view value) {
  total.integer = std::min(to_long(value), total.is_first ? INT64_MAX : total.integer);
}

void add_double_sum(Total& total, std::string_view value) {
  const std::optional<double> number = parse_double(value);
  if (!number) throw PermanentError("expected a number, got '{}'", excerpt(value));
  total.real += *number;
}

void add_string_max(Total& total, std::string_view value) {
  if (is_before_in_utf16(total.text, value)) total.text = value;
}

void add_string_min(Total& total, std::string_view value) {
  if (total.is_first || is_before_in_utf16(value, total.text)) total.text = value;
}

void add_unique(Total& total, std::string_view value) { total.item(value); }

void add_histogram(Total& total, std::string_view value) {
  const size_t tab = value.rfind('\t');
  add_wrapping(total.item(value.substr(0, tab)),
               tab == std::string_view::npos ? 1 : to_long(value.substr(tab + 1)));
}

void report_long(const Total& total, std::string& out) { out += std::to_string(total.integer); }
void report_double(const Total& total, std::string& out) { append_java_number(out, total.real); }
void report_string(const Total& total, std::string& out) { out += total.text; }
void report_unique(const Total& total, std::string& out) { out += std::to_string(total.items.size()); }

void report_histogram(const Total& total, std::string& out) {
  std::vector<int64_t> counts;
  int64_t sum = 0;
  for (const auto& [item, count] : total.items) {
    counts.push_back(count);
    add_wrapping(sum, count);
  }
  std::ranges::sort(counts);
  const auto size = static_cast<double>(counts.size());
  const double mean = static_cast<double>(sum) / size;
  double squares = 0;
  for (const int64_t count : counts) squares += std::pow(static_cast<double>(count) - mean, 2);
  out += fmt::format("{}\t{}\t{}\t{}\t", counts.size(), counts.front(), counts[counts.size() / 2],
                     counts.back());
  append_java_number(out, mean);
  append_java_number(out += '\t', std::sqrt(squares / size));
}

struct Function {
  std::string_view name;
  void (*add)(Total&, std::string_view value);
  void (*report)(const Total&, std::string& out);
};

constexpr Function kFunctions[] = {
    {"LongValueSum", add_long_sum, report_long},       {"LongValueMax", add_long_max, report_long},
    {"LongValueMin", add_long_min, report_long},       {"DoubleValueSum", add_double_sum, report_double},
    {"StringValueMax", add_string_max, report_string}, {"StringValueMin", add_string_min, report_string},
    {"UniqValueCount", add_unique, report_unique},     {"ValueHistogram", add_histogram, report_histogram},
};

const Function& function_of(std::string_view key) {
  const size_t colon = key.find(':');
  for (const Function& function : kFunctions) {
    if (colon == function.name.size() && strncasecmp(key.data(), function.name.data(), colon) == 0)
      return function;
  }
  std::vector<std::string> names;
  for (const Function& function : kFunctions) names.emplace_back(function.name);
  throw PermanentError("aggregate: expected a key FUNCTION:ID, got '{}'; the functions are {}", excerpt(key),
                       join(names, ", "));
}

class Aggregate final : public StockStep {
 public:
  explicit Aggregate(bool is_combiner) : is_combiner_(is_combiner) {}

  Schema output_schema(Schema input) const override {
    require_type("aggregate's input keys", Type::kText, input.key);
    return {};
  }

  void transform(RecordSource& input, RecordSink& output) const override {
    const Type value_type = input.schema().value;
    Emitter emitter(output);
    const Function* function = nullptr;
    std::string_view key;
    Total total;
    std::string text, repaired;
    const auto begin = [&](std::string_view next_key) {
      function = &function_of(key = next_key);
      total.clear();
    };
    const auto add = [&](std::string_view value) {
      text.clear();
      append_text(text, value_type, value);
      try {
        function->add(total, as_utf8(text, repaired));
      } catch (const PermanentError& error) {
        throw PermanentError("aggregate: for the key '{}', {}", excerpt(key), error.what());
      }
      total.is_first = false;
    };
    const auto end = [&](std::string_view /*key*/) {
      if (is_combiner_ && !total.items.empty()) {
        for (const auto& [item, count] : total.items) {
          text = item;
          if (function->add == add_histogram) text.append("\t").append(std::to_string(count));
          emitter.emit(key, text);
        }
      } else {
        text.clear();
        function->report(total, text);
        emitter.emit(is_combiner_ ? key : as_utf8(key.substr(function->name.size() + 1), repaired), text);
      }
    };
    for_each_group(input, begin, add, end);
    emitter.flush();
  }

 private:
  const bool is_combiner_;
};

}  // namespace

std::unique_ptr<Step> make_aggregate_reducer(const Configuration& /*conf*/, Role /*role*/) {
  return std::make_unique<Aggregate>(false);
}

std::unique_ptr<Step> make_aggregate_combiner(const Configuration& /*conf*/, Role /*role*/) {
  return std::make_unique<Aggregate>(true);
}

}  // namespace pipes
