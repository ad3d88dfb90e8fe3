#include "host/framing.h"

#include "os/file.h"
#include "support/content.h"
#include "support/settings.h"

namespace pipes::test {
namespace {

std::string sent(const Pairs& conf, Role role, const Pairs& pairs, Schema schema = {}) {
  StringSink sink;
  write_all(pairs, *Framing(settings(conf), role).open_stdin(sink, schema));
  return sink.bytes;
}

Pairs received(const Framing& framing, const std::string& bytes, size_t step = 3) {
  TrickleSource source(bytes, step);
  return read_all(*framing.open_stdout(source));
}

Framing reducer_output(const std::string& id) {
  return {settings({{"stream.reduce.output", id}}), Role::kReducer};
}

TEST_CASE("a mapper of plain text gets values alone, and any other gets keys too") {
  const Pairs line = {{content(int64_t{12}), "line"}};
  const Schema schema{Type::kLong, Type::kText};
  CHECK(sent({}, Role::kMapper, line, schema) == "line\n");
  CHECK(sent({{"stream.map.input.ignoreKey", "false"}}, Role::kMapper, line, schema) == "12\tline\n");
  CHECK(sent({{"mapred.input.format.class", "org.apache.hadoop.mapred.lib.NLineInputFormat"}}, Role::kMapper,
             line, schema) == "12\tline\n");
  CHECK(sent({{"stream.map.input", "keyonlytext"}}, Role::kMapper, line, schema) == "12\n");
}

TEST_CASE("on a text pipe bytes go raw and null is empty, and a combiner has the reducer's separator") {
  CHECK(sent({{"stream.reduce.input.field.separator", "::"}}, Role::kCombiner, {{"\xff", ""}},
             {Type::kBytes, Type::kNull}) == "\xff::\n");
}

TEST_CASE("a command's lines are cut as its own side's settings say") {
  const Configuration conf =
      settings({{"stream.map.output.field.separator", "."}, {"stream.num.map.output.key.fields", "2"}});
  CHECK(received({conf, Role::kMapper}, "a.b.c\td\r\n") == Pairs{{"a.b", "c\td"}});
  CHECK(received({conf, Role::kReducer}, "a.b.c\td\r\n") == Pairs{{"a.b.c", "d"}});
  CHECK(received(reducer_output("KeyOnlyText"), "a\tb") == Pairs{{"a\tb", ""}});
  CHECK(reducer_output("keyonlytext").stdout_schema() == Schema{Type::kText, Type::kNull});
}

TEST_CASE("rawbytes sends other types serialized") {
  CHECK(sent({{"stream.map.input", "rawbytes"}}, Role::kMapper, {{content(7), "hi"}},
             {Type::kInt, Type::kText}) == sized(content(7)) + sized("\2hi"));
}

TEST_CASE("binary framings round-trip, however the bytes arrive") {
  Random random(1);
  for (const size_t step : {1, 7, 1 << 20}) {
    Pairs raw, typed;
    while (raw.size() < 1500) {
      const std::string_view alphabet("\0\n\t\xff", 4);
      raw.emplace_back(random_text(random, 9, alphabet), random_text(random, 40, alphabet));
      typed.emplace_back("\7" + sized(raw.back().first), "\11\62" + sized(raw.back().second) + "\2\1\xff");
    }
    for (const auto& [id, pairs] : {std::pair("rawbytes", raw), std::pair("typedbytes", typed)}) {
      const Framing framing = reducer_output(id);
      const std::string bytes =
          sent({{"stream.reduce.input", id}}, Role::kReducer, pairs, framing.stdout_schema());
      CHECK(received(framing, bytes, step) == pairs);
    }
  }
}

TEST_CASE("typed bytes that Hadoop wrote read whole, and fail if cut inside a pair") {
  const std::string bytes = read_file("conformance/data/pairs.typedbytes");
  size_t whole_prefixes = 0;
  for (size_t size = 1; size <= bytes.size(); ++size) {
    const std::string error =
        error_of([&] { received(reducer_output("typedbytes"), bytes.substr(0, size)); });
    if (error == "no error") ++whole_prefixes;
  }
  CHECK(whole_prefixes == 11);
}

TEST_CASE("output that is not in the framing fails with its offset") {
  const std::string pair = sized("k") + sized("v");
  CHECK_FAILS_WITH("at byte 10: it ends before", received(reducer_output("rawbytes"), pair + '\0'));
  CHECK_FAILS_WITH("at byte 10: expected a length", received(reducer_output("rawbytes"), pair + content(-1)));
  CHECK_FAILS_WITH("at byte 4: unknown typed bytes code 32",
                   received(reducer_output("typedbytes"), "\2\1\2\1 "));
}

TEST_CASE("map output with spaces and never a separator gets a warning, if there are reducers") {
  const auto log_for = [](const Pairs& conf, const std::string& bytes) {
    return log_of([&] { received({settings(conf), Role::kMapper}, bytes); });
  };
  CHECK(log_for({}, "word\nword\n").empty());
  CHECK(log_for({}, "a b\nc\t\nd e\n").empty());
  CHECK(log_for({{"mapreduce.job.reduces", "0"}}, "word 1\n").empty());
  CHECK(log_for({}, "bare\nword 1\n").find("lines such as 'word 1'") != std::string::npos);
}

}  // namespace
}  // namespace pipes::test
