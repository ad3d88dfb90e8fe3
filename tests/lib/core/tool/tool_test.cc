#include "tool/tool.h"

#include "conf/settings_file.h"
#include "support/support.h"

namespace pipes {
namespace {

struct Sample {
  Sample() {
    tool.example("sample --text in");
    tool.flag("--text", text, "Write text");
    tool.value("-o,--output", "FILE", output, "Where to write");
    tool.values("--input", "PATH", inputs, "What to read");
    tool.number("--task", "N", task, "Which task");
    tool.choice("--from", "FORM", {"text", "stream"}, from, "The input's form");
    tool.group("Job");
    tool.setting("--reduces", "N", "mapreduce.job.reduces", "How many partitions");
    tool.setting_flag("--own-reader", "my.reader", "false", "The program reads");
    tool.positional("PATH", paths, "Files", Command::Need::kOptional);
  }

  void parse(const Words& words) {
    tool.dispatch(words, [&](Invocation& given) {
      call = given;
      return 0;
    });
  }

  Tool tool{"sample", "Stand for a tool"};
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

TEST_CASE("the words after -- go to a command that asks for them") {
  Sample sample;
  Words program;
  sample.tool.rest("PROGRAM", program, "What to run");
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
  CHECK(settings.get("my.reader") == "false");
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
  Tool tool("sample", "Stand for a tool");
  std::string path;
  bool json = false;
  Command& cat = tool.subcommand("cat", "Show", [](Invocation& call) { return call.quiet ? 7 : 0; });
  cat.flag("--json", json, "As JSON");
  cat.positional("FILE", path, "What to show");
  tool.subcommand("decode", "Decode", [](Invocation&) { return 0; });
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
  const std::string help = Sample().tool.help();
  size_t at = 0;
  for (const char* part : {"sample --text in", "Usage: sample [OPTION]... [PATH]...", "-o, --output FILE",
                           "\nJob:\n  --reduces N", "Every tool:", "--version"}) {
    at = help.find(part, at);
    REQUIRE_MESSAGE(at != std::string::npos, help);
  }
}

}  // namespace
}  // namespace pipes
