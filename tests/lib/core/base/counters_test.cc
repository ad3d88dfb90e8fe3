#include "base/counters.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "support/support.h"

namespace pipes::test {
namespace {

TEST_CASE("counters are written as the JSON library would write them, and read back") {
  Counters counters;
  Json object = {{"before", R"("counters":null)"}, {"counters", nullptr}, {"after", nullptr}};
  Json tree = object;
  tree["counters"] = Json::object();
  for (const int indent : {-1, 2}) CHECK(counters.dump_in(object, indent) == tree.dump(indent));

  counters.add({"z", "b\xff"}, -1);
  counters.add({"", "\"\n"}, INT64_MAX);
  counters.add({"z", "a"}, 0);
  tree["counters"] = {{"", {{"\"\n", INT64_MAX}}}, {"z", {{"a", 0}, {"b\uFFFD", -1}}}};
  for (const int indent : {-1, 2}) CHECK(counters.dump_in(object, indent) == tree.dump(indent));

  Counters read;
  CHECK(read.parse_from(tree.dump(), "it").at("before") == object["before"]);
  CHECK(read.dump_in(nullptr) == tree["counters"].dump());
}

TEST_CASE("what is not a sum is refused") {
  for (const char* text : {R"({"g":1})", R"({"g":{"n":"1"}})", R"({"g":{"n":{}}})", R"({"g":[1]})", "[1]"})
    CHECK_THROWS_AS(Counters().parse_from(text, "it", true), Error);
}

TEST_CASE("copies of counters share their names and their limit, but not their sums") {
  constexpr size_t kTwoNames = 2 * (1 + Counters::kBytesOfName);
  Counters first;
  Counters second = first;
  first.sum_of({"g", "a"}, kTwoNames) = 1;
  CHECK(!second.find({"g", "a"}));
  second.sum_of({"g", "a"}, kTwoNames) = 2;
  CHECK_THROWS_AS(second.sum_of({"g", "b"}, kTwoNames), LimitError);
  first.add(second);
  CHECK(first.find({"g", "a"}) == 3);
  CHECK(first.size() == 1);
}

TEST_CASE("a large JSON object keeps its order") {
  Json object;
  for (int key = 200; key > 0; --key) object[std::to_string(key)] = {key, 0.5, "x", true, nullptr};
  CHECK(parse_json_object(object.dump(), "it") == object);
}

}  // namespace
}  // namespace pipes::test
