#include "tool/tool.h"

#include <optional>

#include "conf/configuration.h"
#include "conf/keys.h"
#include "support/support.h"
#include "tool/options.h"

namespace pipes {
namespace {

struct Sample {
  Sample() {
    CLI::App& app = tool.app();
    app.add_flag("--text", text, "Write text");
    app.add_option("-o,--output", output, "Where to write")->type_name("FILE");
    app.add_option("--input", inputs, "What to read")->type_name("PATH");
    app.add_option("--task", task, "Which task")->type_name("N")->transform(whole_number());
    app.add_option("--from", from, "The input's form")->type_name("FORM")->check(one_of({"text", "stream"}));
    app.option_defaults()->group("Job");
    tool.add_setting("--reduces", "N", keys.reduces, "How many partitions");
    tool.add_setting_flag("--own-reader", keys.is_java_reader, "false", "The program reads");
    app.add_option("PATH", paths, "Files");
  }

  void parse(const Words& words) {
    tool.dispatch(words, [&](Invocation& given) {
      call = given;
      return 0;
    });
  }

  Tool tool{{"sample", "Stand for a tool", {"sample --text in"}}};
  bool text = false;
  std::string output;
  std::string from;
  Words inputs;
  Words paths;
  std::optional<int64_t> task;
  Invocation call;
};

TEST_CASE("options and positionals may be mixed, and their values arrive untouched") {
  Sample sample;
  sample.parse({"[a,b]", "--input", "[c,d]", "-ofirst", "--text", "-", "--input=", "--input", "--text",
                "--output=x=y", "--input", "--", "--input", "", "--task", "3", "--", "--help"});
  CHECK(sample.text);
  CHECK(sample.output == "x=y");
  CHECK(sample.task == 3);
  CHECK(sample.inputs == Words{"[c,d]", "", "--text", "--", ""});
  CHECK(sample.paths == Words{"[a,b]", "-", "--help"});
}

TEST_CASE("words that mean something to CLI11 arrive whole, as values and as positionals") {
  for (const std::string word : {"[a,b]", "[]", "a,b", "", "{}", "%%", "++", "a=b", "x=", "\"q\"", " "}) {
    CAPTURE(word);
    Sample sample;
    sample.parse({word, "--input", word, word, "--input=" + word, "--output=" + word, "--", word});
    CHECK(sample.inputs == Words{word, word});
    CHECK(sample.output == word);
    CHECK(sample.paths == Words{word, word, word});
  }
}

TEST_CASE("a number is decimal, and each use of it is checked") {
  Sample sample;
  sample.parse({"--task=3", "--task", "010"});
  CHECK(sample.task == 10);
  for (const char* word : {"0x10", "1e1", "true", "", "9223372036854775808"})
    CHECK_FAILS_WITH("--task takes a whole number", Sample().parse({"--task", word, "--task=1"}));
}

TEST_CASE("a flag refuses any value, and a word with a dash is never a positional or a cluster of flags") {
  for (const char* word : {"--text=true", "--text=", "--text={}", "--help=1", "--version=true"})
    CHECK_FAILS_WITH("takes no value", Sample().parse({word}));
  for (const std::string word : {"-5", "---x", "-!", "-hx"})
    CHECK_FAILS_WITH("unknown option " + word, Sample().parse({word}));
  CHECK_FAILS_WITH("unknown option -help; did you mean --help?", Sample().parse({"-help"}));
}

TEST_CASE("neither ++ nor -- ends a subcommand") {
  const auto operand_of = [](const Words& words) {
    Tool tool({"sample", "Stand for a tool"});
    std::string path;
    tool.add_subcommand({"cat", "Show"}, [](Invocation&) { return 0; }).add_option("FILE", path, "What");
    tool.dispatch(words);
    return path;
  };
  CHECK(operand_of({"cat", "++"}) == "++");
  CHECK(operand_of({"--job=", "cat", "--", "--quiet"}) == "--quiet");
  CHECK_FAILS_WITH("unexpected argument --quiet", operand_of({"cat", "a", "--", "--quiet"}));
}

TEST_CASE("the words after -- go to a command that asks for them") {
  Sample sample;
  Words program;
  sample.tool.take_trailing_words(sample.tool.app(), program);
  sample.parse({"in", "--", "grep", "--text", "--"});
  CHECK(sample.paths == Words{"in"});
  CHECK(program == Words{"grep", "--text", "--"});
}

TEST_CASE("a friendly flag beats -D, which beats --conf, which beats --job") {
  const test::Folder folder;
  Configuration saved;
  for (const char* key : {"a", "b", "c"}) saved.set(key, "job");
  save_job_settings(saved, folder.path());
  const std::string xml =
      folder.write("c.xml",
                   "<configuration><property><name>b</name><value>conf</value></property>"
                   "<property><name>c</name><value>conf</value></property></configuration>");
  Sample sample;
  sample.parse({"--reduces", "2", "-Dc=d=e", "-D", "mapreduce.job.reduces=9", "--conf", xml, "--own-reader",
                "--job", folder.path(), "word"});
  const Configuration& settings = sample.call.settings;
  CHECK(settings.get("a") == "job");
  CHECK(settings.get("b") == "conf");
  CHECK(settings.get("c") == "d=e");
  CHECK(settings.get("mapreduce.job.reduces") == "2");
  CHECK(settings.get("mapreduce.pipes.isjavarecordreader") == "false");
  CHECK(sample.call.job_folder == folder.path());
  CHECK(sample.paths == Words{"word"});
}

TEST_CASE("wrong usage says what was expected") {
  CHECK_FAILS_WITH("unknown option --ouput; did you mean --output?", Sample().parse({"--ouput=x"}));
  CHECK_FAILS_WITH("did you mean --text?", Sample().parse({"-text"}));
  CHECK_FAILS_WITH("see sample --help", Sample().parse({"--frobnicate"}));
  CHECK_FAILS_WITH("expected FILE after -o", Sample().parse({"-o"}));
  CHECK_FAILS_WITH("--text takes no value", Sample().parse({"--text=no"}));
  CHECK_FAILS_WITH("--task takes a whole number", Sample().parse({"--task", "-1"}));
  CHECK_FAILS_WITH("one of text, stream", Sample().parse({"--from", "tape"}));
  CHECK_FAILS_WITH("-D takes KEY=VALUE", Sample().parse({"-D", "key"}));
  CHECK_FAILS_WITH("is not a job folder", Sample().parse({"--job", "absent"}));
}

TEST_CASE("a subcommand has its own options and its parent's") {
  Tool tool({"sample", "Stand for a tool"});
  std::string path;
  bool json = false;
  CLI::App& cat = tool.add_subcommand({"cat", "Show"}, [](Invocation& call) { return call.quiet ? 7 : 0; });
  cat.add_flag("--json", json, "As JSON");
  cat.add_option("FILE", path, "What to show")->required();
  tool.add_subcommand({"decode", "Decode"}, [](Invocation&) { return 0; });
  CHECK(tool.dispatch({"-D", "a=b", "cat", "--json", "decode", "--quiet"}) == 7);
  CHECK(json);
  CHECK(path == "decode");
  CHECK_FAILS_WITH("did you mean decode?", tool.dispatch({"decod"}));
  CHECK_FAILS_WITH("expected a command", tool.dispatch({}));
  CHECK_FAILS_WITH("unknown option --json", tool.dispatch({"decode", "--json"}));
  CHECK_FAILS_WITH("expected FILE; usage: sample cat [OPTION]... FILE", tool.dispatch({"cat"}));
  CHECK_FAILS_WITH("unexpected argument b", tool.dispatch({"cat", "a", "b"}));
}

TEST_CASE("help leads with the example and ends with the common options") {
  const std::string help = Sample().tool.app().help();
  size_t at = 0;
  for (const char* part : {"sample --text in", "Usage: sample [OPTION]... [PATH]...", "-o, --output FILE",
                           "\nJob:\n  --reduces N", "Every tool:", "--version"}) {
    at = help.find(part, at);
    REQUIRE_MESSAGE(at != std::string::npos, help);
  }
}

}  // namespace
}  // namespace pipes
