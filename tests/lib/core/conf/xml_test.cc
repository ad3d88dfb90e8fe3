#include "conf/xml.h"

#include <cstdlib>

#include "base/error.h"
#include "support/settings.h"

namespace pipes::test {
namespace {

std::string xml(std::string_view body) { return fmt::format("<configuration>{}</configuration>", body); }

std::string property(std::string_view name, std::string_view value, std::string_view more = "") {
  return fmt::format("<property><name>{}</name><value>{}</value>{}</property>", name, value, more);
}

Configuration load(std::string_view text, const Folder& folder = {}) {
  Configuration conf;
  conf.load_xml(folder.write("job.xml", text));
  return conf;
}

TEST_CASE("names are trimmed, values are not, and an empty value sets nothing") {
  const Configuration conf =
      load(xml(property("\n a ", " x<!-- -->&amp;<![CDATA[<]]> ", "<description>d</description>") +
               property("a", "") + "<property name='b' value='y'/>"));
  CHECK(conf.entries() == Configuration::Entries{{"a", " x&< "}, {"b", "y"}});
}

TEST_CASE("a final key resists later files under either name, but not set()") {
  const Folder folder;
  Configuration conf = load(xml(property("mapred.job.name", "first", "<final>true</final>")));
  conf.load_xml(folder.write("later.xml", xml(property("mapreduce.job.name", "second"))));
  CHECK(conf.get("mapreduce.job.name") == "first");
  conf.set("mapreduce.job.name", "third");
  CHECK(conf.get("mapreduce.job.name") == "third");
}

TEST_CASE("an include is read in place, and its fallback only if the file is missing") {
  const Folder folder;
  folder.write("sub/one.xml", xml("<xi:include href='two.xml'/>"));
  folder.write("sub/two.xml", xml(property("a", "included") + property("b", "included")));
  const auto include = [](std::string_view href, std::string_view name) {
    return fmt::format("<xi:include href='{}'><xi:fallback>{}</xi:fallback></xi:include>", href,
                       property(name, "fallback"));
  };
  const Configuration conf =
      load(xml(include("sub/one.xml", "c") + property("b", "main") + include("absent", "d")), folder);
  CHECK(conf.entries() == Configuration::Entries{{"a", "included"}, {"b", "main"}, {"d", "fallback"}});
}

TEST_CASE("a declared encoding that expat lacks is decoded too") {
  CHECK(load("<?xml version='1.0' encoding='GBK'?>" + xml(property("a", "\xd6\xd0"))).get("a") == "中");
  CHECK_FAILS_WITH("cannot decode it as nonesuch",
                   load("<?xml version='1.0' encoding='nonesuch'?>" + xml("")));
}

TEST_CASE("a bad file is refused with its name and line") {
  CHECK_FAILS_WITH("job.xml, line 2: bad XML: mismatched tag", load(xml("\n<property>")));
  CHECK_FAILS_WITH("absent.xml does not exist", load(xml("<xi:include href='absent.xml'/>")));
  CHECK_FAILS_WITH("external entity", load("<!DOCTYPE c [<!ENTITY e SYSTEM 'other.xml'>]>" + xml("&e;")));
  CHECK_THROWS_AS(load(""), UsageError);
}

TEST_CASE("a file past a limit is refused, naming the limit") {
  const Folder folder;
  folder.write("empty.xml", xml(""));
  std::string includes, elements;
  for (size_t i = 0; i <= kMaxXmlFiles; ++i) {
    includes += "<xi:include href='empty.xml'/>";
    elements += "<a>";
  }
  CHECK_FAILS_WITH("limit of 1000 files", load(xml(includes), folder));
  CHECK_FAILS_WITH("limit of 64", load(elements));
  CHECK_FAILS_WITH("includes form a cycle", load(xml("<xi:include href='job.xml'/>")));
  CHECK_FAILS_WITH("limit of 64 MiB", read_xml_properties("/dev/zero"));
}

TEST_CASE("a missing file gets a warning") {
  CHECK(log_of([] { Configuration().load_xml("absent.xml"); }).find("absent.xml does not exist") !=
        std::string::npos);
}

TEST_CASE("mapred-site.xml is read over core-site.xml") {
  const Folder folder;
  folder.write("core-site.xml", xml(property("a", "core") + property("b", "core")));
  folder.write("mapred-site.xml", xml(property("b", "mapred")));
  setenv("HADOOP_CONF_DIR", folder.path().c_str(), 1);
  Configuration conf;
  conf.load_site_files();
  unsetenv("HADOOP_CONF_DIR");
  CHECK(conf.entries() == Configuration::Entries{{"a", "core"}, {"b", "mapred"}});
}

}  // namespace
}  // namespace pipes::test
