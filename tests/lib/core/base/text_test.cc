#include "base/text.h"

#include "base/utf8.h"
#include "support/support.h"

namespace pipes {

TEST_CASE("an integer is whole, decimal and within 64 bits") {
  CHECK(parse_integer("+4") == 4);
  CHECK(parse_integer("-9223372036854775808") == INT64_MIN);
  for (const char* bad : {"", " 1", "1 ", "+-1", "1.5", "0x1", "9223372036854775808"})
    CHECK(!parse_integer(bad));
}

TEST_CASE("the nearest name is offered only when it is near") {
  const std::vector<std::string_view> names = {"-input", "-output", "-mapper"};
  CHECK(nearest("-ouptut", names) == "-output");
  CHECK(nearest("-Mapper", names) == "-mapper");
  CHECK(!nearest("-frobnicate", names));
}

TEST_CASE("what is printed holds no control character and no broken UTF-8") {
  CHECK(printable("a\tb\x1b[0m\xff caf\xc3\xa9 \xc2\x9b") == "a\\tb\\x1b[0m\\xff caf\xc3\xa9 \\xc2\\x9b");
  CHECK(printable("a\tb\n\r", "\t\n") == "a\tb\n\\r");
  CHECK(excerpt("a\xc3\xa9zzz", 2) == "a\xc3\xa9...");
}

TEST_CASE("a word is quoted only as much as a shell needs") {
  CHECK(shell_command({"a=b/c", "", "it's $x", "two\nlines'\\"}) ==
        R"(a=b/c '' 'it'\''s $x' $'two\nlines\'\\')");
}

TEST_CASE("broken UTF-8 is replaced as Java replaces it") {
  const std::string mark = "\xef\xbf\xbd";
  CHECK(repair_utf8("x\xe2\x82y") == "x" + mark + "y");
  CHECK(repair_utf8("\xed\xa0\x80") == mark);
  CHECK(repair_utf8("\xc0\x80") == mark + mark);
  CHECK(to_utf16("\xf0\x9f\x98\x80") == u"\xd83d\xde00");
}

}  // namespace pipes
