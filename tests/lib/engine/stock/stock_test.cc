#include "stock/stock.h"

#include "stock/stock_step.h"
#include "support/content.h"
#include "support/settings.h"

namespace pipes::test {
namespace {

using Words = std::vector<std::string>;

std::unique_ptr<Step> stock(const std::string& name, Role role, const Pairs& conf = {}) {
  return make_stock_step("org.apache.hadoop.mapred.lib." + name, role, settings(conf));
}

Pairs run(const std::unique_ptr<Step>& step, const Pairs& input, Schema schema = {}) {
  step->output_schema(schema);
  PairSource source(input, schema, 2);
  PairSink sink;
  dynamic_cast<const StockStep&>(*step).transform(source, sink);
  return sink.pairs;
}

Words counted_words(const std::unique_ptr<Step>& step, const std::string& line) {
  Words words;
  for (const auto& [word, count] : run(step, {{"", line}})) {
    CHECK(count == content(int64_t{1}));
    words.push_back(word);
  }
  return words;
}

Words matches(const std::string& pattern, const std::string& line, const std::string& group = "") {
  return counted_words(
      stock("RegexMapper", Role::kMapper,
            {{"mapreduce.mapper.regex", pattern}, {"mapreduce.mapper.regexmapper..group", group}}),
      line);
}

Pairs aggregate(const Pairs& input) {
  return run(stock("aggregate.ValueAggregatorReducer", Role::kReducer), input);
}

TEST_CASE("the identity keeps types and the inverse swaps them") {
  const Schema schema{Type::kLong, Type::kBytes};
  CHECK(stock("IdentityReducer", Role::kCombiner)->output_schema(schema) == schema);
  CHECK(stock("InverseMapper", Role::kMapper)->output_schema(schema) == Schema{Type::kBytes, Type::kLong});
  CHECK(run(stock("IdentityMapper", Role::kMapper), {{"k", "\xff"}}) == Pairs{{"k", "\xff"}});
  CHECK(run(stock("InverseMapper", Role::kMapper), {{"k", "\xff"}}) == Pairs{{"\xff", "k"}});
}

TEST_CASE("a class is refused in a role or with types that it cannot take") {
  CHECK_FAILS_WITH("cannot be a mapper", stock("LongSumReducer", Role::kMapper));
  CHECK_FAILS_WITH("Did you mean org.apache.hadoop.mapred.lib.RegexMapper",
                   stock("RegexMaper", Role::kMapper));
  CHECK_FAILS_WITH("must be org.apache.hadoop.io.LongWritable",
                   run(stock("LongSumReducer", Role::kReducer), {}));
}

TEST_CASE("tokens end at five kinds of blank, and bad UTF-8 in them is replaced") {
  CHECK(counted_words(stock("TokenCountMapper", Role::kMapper), " a\tb\fc\vd\r\n\xff") ==
        Words{"a", "b", "c\vd", "\xef\xbf\xbd"});
}

TEST_CASE("sums wrap, and groups cross batches") {
  const std::string one = content(int64_t{1});
  const Pairs input = {{"", one}, {"a", one}, {"a", one}, {"a", one}, {"b", one}, {"b", content(INT64_MAX)}};
  CHECK(run(stock("LongSumReducer", Role::kReducer), input, {Type::kText, Type::kLong}) ==
        Pairs{{"", one}, {"a", content(int64_t{3})}, {"b", content(INT64_MIN)}});
}

TEST_CASE("patterns match as Java's do") {
  CHECK(matches("a*", "éaab") == Words{"", "aa", "", ""});
  CHECK(matches("(\\w+)=(\\d)", "é=1 k=2", "1") == Words{"k"});
  CHECK(matches("[\\u4e00-\\u9fa5]+", "a中文b") == Words{"中文"});
  CHECK(matches("\\p{Alpha}+|[\\p{Digit}.]+", "aéb 1.5") == Words{"a", "b", "1.5"});
  CHECK(matches("\\p{IsL}+\\Q[\\u\\E", "aé[\\u") == Words{"aé[\\u"});
  CHECK(matches("(a|b)*c", std::string(50000, 'a') + "c", "1") == Words{"a"});
}

TEST_CASE("a pattern that cannot be honoured is refused") {
  CHECK_FAILS_WITH("needs a pattern", matches("", ""));
  CHECK_FAILS_WITH("missing closing parenthesis", matches("(a", ""));
  CHECK_FAILS_WITH("not supported", matches("[a-z&&[^b]]", ""));
  CHECK_FAILS_WITH("the pattern has 1 group", matches("(a)", "", "2"));
  CHECK_FAILS_WITH("took no part", matches("(a)|b", "b", "1"));
}

TEST_CASE("fields are picked by number, with a literal separator") {
  const auto select = [](Role role, const std::string& spec) {
    return stock("FieldSelectionMapReduce", role,
                 {{"mapred.data.field.separator", ".."},
                  {"map.output.key.value.fields.spec", spec},
                  {"reduce.output.key.value.fields.spec", spec}});
  };
  const Pairs input = {{"k", "a..b..c...."}};
  CHECK(run(select(Role::kMapper, "5,-1:1-,0"), input) == Pairs{{"..a..b", "a..b..c"}});
  CHECK(run(select(Role::kMapper, ":2"), input) == Pairs{{"c", ""}});
  CHECK(run(select(Role::kReducer, "1:0"), input) == Pairs{{"a", "k"}});
  CHECK(select(Role::kReducer, "1")->output_schema({}) == Schema{Type::kText, Type::kNull});
  CHECK_FAILS_WITH("got 'x'", select(Role::kMapper, "0:x"));
}

TEST_CASE("aggregate orders strings by UTF-16 and describes a histogram") {
  CHECK(aggregate({{"StringValueMax:s", "😀"}, {"StringValueMax:s", "\uffee"}}) == Pairs{{"s", "\uffee"}});
  CHECK(aggregate(
            {{"valuehistogram:h", "a"}, {"valuehistogram:h", "b\tc\t2"}, {"valuehistogram:h", "b\tc\t1"}}) ==
        Pairs{{"h", "2\t1\t3\t3\t2.0\t1.0"}});
}

TEST_CASE("aggregate's combiner does not change the result") {
  Random random(1);
  Pairs input;
  for (const std::string name : {"DoubleValueSum", "LongValueMax", "LongValueMin", "LongValueSum",
                                 "StringValueMax", "StringValueMin", "UniqValueCount", "ValueHistogram"}) {
    for (int i = 0; i < 30; ++i)
      input.emplace_back(name + ":id", std::to_string(static_cast<int>(random() % 20) - 10));
  }
  const auto combiner = stock("aggregate.ValueAggregatorCombiner", Role::kCombiner);
  Pairs combined;
  for (auto start = input.begin(); start != input.end(); start += 12) {
    for (const Pair& pair : run(combiner, {start, start + 12})) combined.push_back(pair);
  }
  CHECK(combined.size() < input.size());
  CHECK(aggregate(combined) == aggregate(input));
}

TEST_CASE("aggregate names the key that it cannot take") {
  CHECK_FAILS_WITH("got 'plain'", aggregate({{"plain", "1"}}));
  CHECK_FAILS_WITH("the functions are LongValueSum, ", aggregate({{"Average:a", "1"}}));
  CHECK_FAILS_WITH("'LongValueSum:a', expected a whole number, got ' 1'",
                   aggregate({{"LongValueSum:a", " 1"}}));
}

}  // namespace
}  // namespace pipes::test
