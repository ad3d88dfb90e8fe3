// Keeps pipes-compatibility(7) true to the tables in the code: each lists all that the other does.
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "conf/keys.h"
#include "format/codec.h"
#include "format/input_format.h"
#include "format/output_format.h"
#include "hadoop/hadoop_flags.h"
#include "order/key_order.h"
#include "order/partitioner.h"
#include "os/file.h"
#include "stock/stock.h"
#include "support/support.h"

namespace pipes::test {
namespace {

using Names = std::set<std::string>;

// The text under a heading, with continued lines joined.
std::string section(std::string_view heading) {
  const std::string page = read_file("../man/pipes-compatibility.7.md");
  const size_t start = page.find(fmt::format("\n# {}\n", heading));
  REQUIRE_MESSAGE(start != std::string::npos, std::string(heading));
  std::string text = page.substr(start, page.find("\n# ", start + 1) - start);
  for (size_t at; (at = text.find("\n  ")) != std::string::npos;) text.replace(at, 3, " ");
  return text;
}

Names quoted_in(std::string_view text) {
  Names names;
  const std::vector<std::string_view> pieces = split(text, "`");
  for (size_t i = 1; i < pieces.size(); i += 2) names.emplace(pieces[i]);
  return names;
}

void check_same(const Names& page, const Names& code) {
  for (const std::string& name : code) CHECK_MESSAGE(page.contains(name), "the page lacks: ", name);
  for (const std::string& name : page) CHECK_MESSAGE(code.contains(name), "the code lacks: ", name);
}

TEST_CASE("the compatibility page lists each of Hadoop's flags once") {
  Command command("pipes-submit", "");
  show_hadoop_flags(command);
  Names code = {"-D"};
  for (const std::string_view name : command.all_option_names()) {
    if (!name.starts_with("--") && name != "-h") code.emplace(name);
  }
  Names page;
  for (const char* const heading : {"SUPPORTED FLAGS", "FLAGS WITHOUT EFFECT", "REFUSED FLAGS"}) {
    for (const std::string& name : quoted_in(section(heading))) CHECK_MESSAGE(page.insert(name).second, name);
  }
  check_same(page, code);
}

TEST_CASE("the compatibility page lists each key under its kind of support, with its meaning and default") {
  const std::pair<KeySupport, std::string_view> headings[] = {{KeySupport::kSupported, "SUPPORTED KEYS"},
                                                              {KeySupport::kProvided, "PROVIDED KEYS"},
                                                              {KeySupport::kNoEffect, "KEYS WITHOUT EFFECT"},
                                                              {KeySupport::kRefused, "REFUSED KEYS"}};
  for (const auto& [support, heading] : headings) {
    const std::string text = section(heading);
    Names code;
    for (const KnownKey& key : known_keys()) {
      if (key.support != support) continue;
      code.emplace(key.name);
      if (key.meaning.empty()) continue;
      const std::string fallback = key.fallback.empty() ? "" : fmt::format(" ({})", key.fallback);
      const std::string line = fmt::format("- `{}`: {}{}\n", key.name, key.meaning, fallback);
      CHECK_MESSAGE(text.find(line) != std::string::npos, "the page lacks: ", line);
    }
    check_same(quoted_in(text), code);
  }
}

TEST_CASE("the compatibility page lists each built-in class") {
  Names code;
  for (const auto& names :
       {stock_class_names(), partitioner_class_names(), comparator_class_names(), writable_class_names(),
        input_class_names(), output_class_names(), codec_class_names()}) {
    for (const std::string_view name : names) code.emplace(name);
  }
  Names page;
  for (const std::string& name : quoted_in(section("CLASSES"))) page.insert("org.apache.hadoop." + name);
  check_same(page, code);
}

}  // namespace
}  // namespace pipes::test
