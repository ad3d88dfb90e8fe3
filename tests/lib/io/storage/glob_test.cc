#include "storage/glob.h"

#include <unistd.h>

#include "base/text.h"
#include "os/file.h"
#include "support/support.h"

namespace pipes::test {
namespace {

std::string matches_in(const Folder& folder, const std::string& pattern) {
  std::vector<std::string> names;
  for (const FileStatus& file : glob(folder.path() + "/" + pattern, {}).matches) {
    names.push_back(file.uri.substr(("file:" + folder.path() + "/").size()));
  }
  return join(names, " ");
}

TEST_CASE("patterns match as Hadoop's do") {
  const Folder folder;
  for (const char* name : {"a1", "a22", "b1", "c[1]", "größe", "\xff", "x/a", "x/b", "y/a", "y/_b"})
    folder.write(name, "");
  const Pairs expected = {{"a?", "a1"},          {"a*", "a1 a22"},
                          {"*1*", "a1 b1 c[1]"}, {"*2", "a22"},
                          {"[a-b]1", "a1 b1"},   {"[^a]1", "b1"},
                          {"[!b]1", "a1"},       {"c\\[1]", "c[1]"},
                          {"c\\[*", "c[1]"},     {"gr??e", "größe"},
                          {"?", "x y \xff"},     {"{b,a{1,22},q}{,1}", "a1 a22 b1"},
                          {"{a1,a?}", "a1"},     {"{y/a,x/b}", "x/b y/a"},
                          {"*/*b", "x/b y/_b"},  {"*/a", "x/a y/a"},
                          {"a1/*", ""},          {"c[1]", ""}};
  for (const auto& [pattern, names] : expected) CHECK(matches_in(folder, pattern) == names);
  CHECK_FAILS_WITH("Unclosed group", matches_in(folder, "{a,b"));
  CHECK_FAILS_WITH("Unclosed character class", matches_in(folder, "a[1"));

  std::string explosive;
  for (int i = 0; i < 40; ++i) explosive += "{a,b}";
  CHECK_FAILS_WITH("more than 100000 alternatives", matches_in(folder, explosive));
}

TEST_CASE("a list is cut at the commas outside braces") {
  CHECK(split_patterns("a,{b,{c,d}}e,f\\,g") == std::vector<std::string_view>{"a", "{b,{c,d}}e", "f\\,g"});
}

TEST_CASE("the name of the working folder is not a pattern") {
  const Folder folder;
  const std::string before = absolute_path(".");
  REQUIRE(chdir(parent_path(folder.write("run [1] {a/in.txt", "")).c_str()) == 0);
  const size_t found = glob("*.txt", {}).matches.size() + glob("in.txt", {}).matches.size();
  REQUIRE(chdir(before.c_str()) == 0);
  CHECK(found == 2);
}

}  // namespace
}  // namespace pipes::test
