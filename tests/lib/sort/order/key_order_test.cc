#include <cmath>

#include "order/key_fields.h"
#include "order/key_order.h"
#include "support/content.h"
#include "support/plain_key_fields.h"
#include "support/settings.h"

namespace pipes::test {
namespace {

// The padding is made of what a careless reader would take for more of the key.
std::string sort_key_of(const KeyOrder& order, const std::string& key) {
  const std::string padded = key + std::string(kPaddingBytes, "7,-."[key.size() % 4]);
  Buffer out;
  order.append_sort_key({padded.data(), key.size()}, out);
  return std::string(out.view());
}

Configuration field_settings(const std::string& options, const std::string& separator = "") {
  Configuration conf;
  conf.set("mapreduce.job.output.key.comparator.class", kKeyFieldComparator);
  conf.set("mapreduce.partition.keycomparator.options", options);
  conf.set("mapreduce.map.output.key.field.separator", separator);
  return conf;
}

// Checks every pair of `keys` against `compare`, which takes their places and gives -1, 0 or 1.
void check_order(const KeyOrder& order, const std::vector<std::string>& keys,
                 const std::function<int(size_t, size_t)>& compare) {
  std::vector<std::string> sort_keys;
  sort_keys.reserve(keys.size());
  for (const std::string& key : keys) sort_keys.push_back(sort_key_of(order, key));
  for (size_t i = 0; i < keys.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      if (PlainKeyFields::order_of(sort_keys[i], sort_keys[j]) != compare(i, j))
        FAIL(keys[i], " against ", keys[j]);
    }
  }
}

template <typename Number>
void check_numbers(Type type, std::string (*to_content)(Number), const Configuration& conf = {},
                   int direction = 1) {
  Random random(2);
  std::vector<Number> numbers = {0, std::numeric_limits<Number>::lowest(),
                                 std::numeric_limits<Number>::max()};
  while (numbers.size() < 80) {
    numbers.push_back(
        static_cast<Number>(static_cast<Number>(static_cast<int64_t>(random()) >> random() % 64) / 3));
  }
  std::vector<std::string> keys(numbers.size());
  std::ranges::transform(numbers, keys.begin(), to_content);
  check_order(*make_key_order(conf, type), keys, [&](size_t i, size_t j) {
    return direction * PlainKeyFields::order_of(numbers[i], numbers[j]);
  });
}

TEST_CASE("sort keys of key fields compare as the fields do, for random options") {
  Random random(1);
  for (int round = 0; round < 400; ++round) {
    const PlainKeyFields plain(random);
    INFO(plain.options);
    std::vector<std::string> keys;
    while (keys.size() < 24) keys.push_back(plain.random_key(random));
    check_order(*make_key_order(field_settings(plain.options, plain.separator), Type::kText), keys,
                [&](size_t i, size_t j) { return plain.compare(keys[i], keys[j]); });
  }
}

TEST_CASE("decimals compare exactly on both sides of each change of encoding") {
  std::vector<std::string> keys = {"0", "-0", "0.0", "-.0", "x", ".5", "-.5", "127", "128", "-127", "-128"};
  for (size_t digits = 1; digits <= 21; ++digits) {
    for (const std::string& whole :
         {std::string(digits, '9'), "1" + std::string(digits, '0'), std::string(digits, '0') + "9"}) {
      keys.insert(keys.end(), {whole, "-" + whole, whole + ".", whole + ".01", "-" + whole + ".10"});
    }
  }
  check_order(*make_key_order(field_settings("-n"), Type::kText), keys,
              [&](size_t i, size_t j) { return PlainKeyFields::compare_numbers(keys[i], keys[j]); });
}

TEST_CASE("a name and a nine-digit number make a sort key of sixteen bytes") {
  const auto order = make_key_order(field_settings("-k1,1 -k2,2nr"), Type::kText);
  CHECK(sort_key_of(*order, "user123456\t-987654321").size() == 16);
}

TEST_CASE("numeric types sort by value") {
  check_numbers<int8_t>(Type::kByte, content);
  check_numbers<int16_t>(Type::kShort, content);
  check_numbers<int32_t>(Type::kInt, content);
  check_numbers<int64_t>(Type::kLong, content);
  check_numbers<int64_t>(Type::kVLong, vint_content);
  check_numbers<float>(Type::kFloat, content);
  check_numbers<double>(Type::kDouble, content);
  check_numbers<int64_t>(Type::kLong, content,
                         settings({{"mapred.output.key.comparator.class",
                                    "org.apache.hadoop.io.LongWritable$DecreasingComparator"}}),
                         -1);
}

TEST_CASE("false sorts before true, -0.0 before 0.0, and every NaN last") {
  const auto by_place = [](size_t i, size_t j) { return PlainKeyFields::order_of(i, j); };
  check_order(*make_natural_order(Type::kBoolean), {std::string(1, '\0'), "\1"}, by_place);
  check_order(*make_natural_order(Type::kFloat),
              {content(-0.0F), content(0.0F), content(INFINITY), content(-NAN)}, by_place);
}

TEST_CASE("byte strings are their own sort keys, under a key-field comparator with no options too") {
  for (const Type type : {Type::kText, Type::kBytes, Type::kTypedBytes, Type::kNull}) {
    CHECK(make_key_order({}, type)->is_bytewise());
  }
  CHECK(make_key_order(field_settings(""), Type::kText)->is_bytewise());
}

TEST_CASE("an order's settings make the same order again") {
  const auto order = make_key_order(field_settings("-k2,2nr", ":"), Type::kText);
  const Configuration::Entries entries = order->settings();
  const auto again = make_key_order(settings({entries.begin(), entries.end()}), Type::kText);
  CHECK(sort_key_of(*again, "a:12") == sort_key_of(*order, "a:12"));
}

TEST_CASE("bad options, unknown classes and the wrong type of key are refused") {
  for (const char* const options : {"-k1,1f", "-kx", "-k1.", "-k1.0", "-k1,", "-k1,2,3", "-k99999999999"}) {
    CHECK_FAILS_WITH(options, check_key_order(field_settings(options)));
  }
  CHECK_FAILS_WITH("comparator class not found: my.Groups",
                   check_key_order(settings({{"mapred.output.value.groupfn.class", "my.Groups"}})));
  CHECK_FAILS_WITH(
      "cannot compare the map's keys, which are org.apache.hadoop.io.Text",
      make_key_order(
          settings({{"mapred.output.key.comparator.class", "org.apache.hadoop.io.IntWritable$Comparator"}}),
          Type::kText));
  CHECK_FAILS_WITH("3 bytes are not a whole", sort_key_of(*make_natural_order(Type::kLong), "abc"));
}

TEST_CASE("comparator options that do nothing get a warning") {
  CHECK(log_of([] { check_key_order(field_settings("-rn")); }).find("ignoring '-rn'") != std::string::npos);
  const Configuration conf = settings({{"mapred.text.key.comparator.options", "-n"}});
  CHECK(log_of([&] { check_key_order(conf); }).find("has no effect without -D") != std::string::npos);
}

}  // namespace
}  // namespace pipes::test
