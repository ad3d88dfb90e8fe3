#include "ship/side_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "os/file.h"
#include "support/settings.h"

namespace pipes::test {
namespace {

struct Shipping {
  Folder folder;
  std::string root = folder.path();

  // Each entry of `list` is relative to the folder.
  std::vector<SideFile> ship(std::string_view kind, std::string_view list) const {
    std::string uris;
    for (const std::string_view entry : split(list, ",")) uris += fmt::format("file:{}/{},", root, entry);
    return localize_side_files(settings({{fmt::format("mapreduce.job.cache.{}", kind), uris}}),
                               root + "/cache");
  }

  void python(const std::string& code) const {
    folder.write("pack.py", "import io, tarfile, zipfile\n" + code);
    REQUIRE(std::system(fmt::format("cd {} && python3 pack.py", shell_quote(root)).c_str()) == 0);
  }

  // `members` is a Python list of (name, tar type, link target). Files hold "text". Returns the unpacked
  // folder.
  std::string ship_tar(const std::string& members) const {
    python(R"(with tarfile.open("a.tgz", "w:gz") as tar:
  for name, kind, target in )" +
           members + R"(:
    entry = tarfile.TarInfo(name)
    entry.type, entry.linkname, entry.size = kind.encode(), target, 4 * (kind == "0")
    tar.addfile(entry, io.BytesIO(b"text")))");
    return ship("archives", "a.tgz").at(0).path;
  }
};

bool may_execute(const std::string& path) { return access(path.c_str(), X_OK) == 0; }

TEST_CASE_FIXTURE(Shipping,
                  "a binary is linked where it lies, and any other file is copied and made executable") {
  chmod(folder.write("program", "\177ELF").c_str(), 0755);
  folder.write("script", "2");
  folder.write("tree/sub/leaf", "3");
  const std::vector<SideFile> files = ship("files", "program,script#alias,tree/,program");
  REQUIRE(files.size() == 3);
  CHECK(files[0].path == root + "/program");
  CHECK(files[1].name == "alias");
  CHECK(may_execute(files[1].path));
  CHECK_FALSE(may_execute(root + "/script"));
  CHECK(files[2].name == "tree");
  CHECK(read_file(files[2].path + "/sub/leaf") == "3");
}

TEST_CASE_FIXTURE(Shipping, "a missing file, a bad name and two files of one name are refused") {
  folder.write("a", "");
  folder.write("sub/a", "");
  CHECK_FAILS_WITH("/absent: it does not exist", ship("files", "absent"));
  CHECK_FAILS_WITH("plain file name", ship("files", "a#../b"));
  CHECK_FAILS_WITH("already shipped as a", ship("files", "a,sub/a"));
}

TEST_CASE_FIXTURE(Shipping, "a zip is unpacked with its names whole, and a damaged one is refused") {
  python(R"(with zipfile.ZipFile("a.ZIP", "w") as z: z.writestr("d/\u4e2d", "text"))");
  CHECK(read_file(ship("archives", "a.ZIP#box").at(0).path + "/d/中") == "text");
  std::string bytes = read_file(root + "/a.ZIP");
  bytes[bytes.find("text")] = 'n';
  folder.write("damaged.zip", bytes);
  CHECK_FAILS_WITH("CRC", ship("archives", "damaged.zip"));
  folder.write("plain.tar", "not an archive");
  CHECK_FAILS_WITH("plain.tar: ", ship("archives", "plain.tar"));
}

TEST_CASE_FIXTURE(Shipping, "a tar keeps its links, and an absolute name stays inside") {
  const std::string box = ship_tar(
      R"([("./", "5", ""), ("/d/file", "0", ""), ("soft", "2", "d/file"), ("hard", "1", "d/file")])");
  CHECK(read_file(box + "/soft") == "text");
  CHECK(read_file(box + "/hard") == "text");
  CHECK(may_execute(box + "/d/file"));
}

TEST_CASE_FIXTURE(Shipping, "an archive cannot write outside its folder") {
  const std::string victim = folder.write("outside/victim", "safe");
  CHECK_FAILS_WITH("may lead outside", ship_tar(R"([("../../outside/victim", "0", "")])"));
  CHECK_FAILS_WITH("may lead outside", ship_tar(R"([("hard", "1", "../../outside/victim")])"));
  CHECK_FAILS_WITH("through a link", ship_tar(R"([("out", "2", "../../outside"), ("out/victim", "0", "")])"));
  CHECK_FAILS_WITH("through a link",
                   ship_tar(R"([("out", "2", "../../outside"), ("hard", "1", "out/victim")])"));
  CHECK(read_file(ship_tar(R"([("it", "2", "../../outside/victim"), ("it", "0", "")])") + "/it") == "text");
  CHECK(read_file(victim) == "safe");
}

TEST_CASE_FIXTURE(Shipping, "an archive that would expand past the limit is refused before it is written") {
  python(
      R"(entry = tarfile.TarInfo("huge"); entry.size = 2 << 30; open("a.tar", "wb").write(entry.tobuf()))");
  CHECK_FAILS_WITH("limit of 1024 MiB", ship("archives", "a.tar"));
  CHECK(list_folder(root + "/cache/a.tar").empty());
}

}  // namespace
}  // namespace pipes::test
