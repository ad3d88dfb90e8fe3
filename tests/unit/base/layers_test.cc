#include <algorithm>

#include "base/text.h"
#include "os/file.h"
#include "support/support.h"

namespace pipes {
namespace {

constexpr std::string_view kFolders[] = {"wire",    "client", "base",   "os",      "conf", "record",
                                         "storage", "hdfs",   "format", "shuffle", "task", "job",
                                         "stage",   "runner", "check",  "inspect", "cli",  "stand_in"};

const std::string_view* place_of(std::string_view folder) {
  return std::find(std::begin(kFolders), std::end(kFolders), folder);
}

// The folders of lib/ that the file's #include lines name.
std::vector<std::string> folders_used_by(const std::string& path) {
  constexpr std::string_view kInclude = "#include \"";
  std::vector<std::string> folders;
  const std::string text = read_file(path);
  for (const std::string_view line : split(text, "\n")) {
    if (!line.starts_with(kInclude)) continue;
    const auto parts = split(line.substr(kInclude.size()), "/");
    if (parts.size() > 1) folders.emplace_back(parts.front() == "hadoop" ? "client" : parts.front());
  }
  return folders;
}

void check_files(const std::string& path, std::string_view folder) {
  if (is_folder(path)) {
    for (const std::string& name : list_folder(path)) check_files(join({path, name}, "/"), folder);
    return;
  }
  for (const std::string& used : folders_used_by(path)) {
    INFO(path, " uses ", used);
    CHECK(place_of(used) <= place_of(folder));
    CHECK((used != "client" || folder == "client"));  // It is not part of the tools' library.
  }
}

TEST_CASE("a folder of lib/ uses only those before it") {
  for (const std::string& folder : list_folder("../lib")) {
    if (!is_folder("../lib/" + folder)) continue;
    REQUIRE_MESSAGE(place_of(folder) != std::end(kFolders), folder, " has no place in the order");
    check_files("../lib/" + folder, folder);
  }
}

}  // namespace
}  // namespace pipes
