#include <sys/stat.h>

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "conf/configuration.h"
#include "os/file.h"
#include "support/support.h"

namespace pipes {
namespace {

TEST_CASE("settings of version 1 are read, and written back the same for the owner alone") {
  const std::string sample = read_file("samples/settings-1.json");
  const test::Folder from;
  const test::Folder to;
  from.write("settings.json", sample);
  const Configuration settings = load_job_settings(from.path());
  CHECK(settings.get_raw("my.bytes") == std::string("\xff\0", 2));
  CHECK(settings.entries().contains("pipes.env.EMPTY"));

  save_job_settings(settings, to.path());
  const std::string path = to.path() + "/settings.json";
  CHECK(parse_json_object(read_file(path), path) == parse_json_object(sample, "the sample"));
  struct stat status {};
  REQUIRE(stat(path.c_str(), &status) == 0);
  CHECK((status.st_mode & 0777) == 0600);
}

TEST_CASE("a damaged or later settings file is refused") {
  const auto load = [](std::string_view text) {
    const test::Folder folder;
    folder.write("settings.json", text);
    load_job_settings(folder.path());
  };
  CHECK_FAILS_WITH("as a JSON object", load(R"({"version": 1, "sett)"));
  CHECK_FAILS_WITH("format version 2", load(R"({"version": 2, "settings": []})"));
  CHECK_FAILS_WITH("no list of settings", load(R"({"version": 1})"));
  CHECK_FAILS_WITH("not [key, value]", load(R"({"version": 1, "settings": [["a"]]})"));
}

}  // namespace
}  // namespace pipes
