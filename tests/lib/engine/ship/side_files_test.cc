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

TEST_CASE_FIXTURE(Shipping, "a zip's member that has bytes is not dropped for being marked as a device") {
  python(R"(entry = zipfile.ZipInfo("odd"); entry.external_attr = 0o020644 << 16
with zipfile.ZipFile("a.zip", "w") as z: z.writestr(entry, "text"))");
  CHECK_FAILS_WITH("odd has bytes", ship("archives", "a.zip"));
}

TEST_CASE_FIXTURE(Shipping, "a tar keeps its links, and an absolute name stays inside") {
  const std::string box = ship_tar(
      R"([("./", "5", ""), ("/d/file", "0", ""), ("soft", "2", "d/file"), ("hard", "1", "d/file")])");
  CHECK(read_file(box + "/soft") == "text");
  CHECK(read_file(box + "/hard") == "text");
  CHECK(may_execute(box + "/d/file"));
}

TEST_CASE_FIXTURE(Shipping, "a tar that was given one file twice has it") {
  CHECK(read_file(ship_tar(R"([("file", "0", ""), ("file", "1", "file")])") + "/file") == "text");
}

TEST_CASE_FIXTURE(Shipping,
                  "a gzipped tar is held to its checksum and length, and may be padded or in pieces") {
  python(R"(import gzip, random
data = random.Random(1).randbytes(300000)
open("model", "wb").write(data)
with tarfile.open("a.tar", "w") as tar: tar.add("model")
plain = open("a.tar", "rb").read()
open("a.tgz", "wb").write(gzip.compress(plain))
open("b.tgz", "wb").write(gzip.compress(plain[:700]) + gzip.compress(plain[700:]) + bytes(999)))");
  CHECK(read_file(ship("archives", "b.tgz").at(0).path + "/model") == read_file(root + "/model"));
  const std::string bytes = read_file(root + "/a.tgz");
  for (const size_t at : {bytes.size() / 2, bytes.size() - 6, bytes.size() - 2}) {
    std::string changed = bytes;
    changed[at] = static_cast<char>(changed[at] ^ 1);
    folder.write("bad.tgz", changed);
    CHECK_FAILS_WITH("checksum does not match", ship("archives", "bad.tgz"));
    folder.write("bad.tgz", bytes.substr(0, at));
    CHECK_FAILS_WITH("cut short", ship("archives", "bad.tgz"));
  }
}

TEST_CASE_FIXTURE(Shipping, "an archive that is cut anywhere is refused, even between two members") {
  python(R"(with tarfile.open("a.tar", "w", format=tarfile.GNU_FORMAT) as tar:
  for name in "ab": tar.addfile(tarfile.TarInfo(name))
with zipfile.ZipFile("a.zip", "w") as z:
  z.comment = b"note"
  for name in "ab": z.writestr(name, "text")
zipfile.ZipFile("empty.zip", "w").close())");
  CHECK(list_folder(ship("archives", "empty.zip").at(0).path).empty());
  for (const std::string name : {"a.tar", "a.zip"}) {
    const size_t step = name == "a.tar" ? 128 : 1;
    CHECK(list_folder(ship("archives", name).at(0).path).size() == 2);
    const std::string bytes = read_file(fmt::format("{}/{}", root, name)).substr(0, 2048);
    for (size_t size = 0; size < bytes.size(); size += step) {
      INFO(name, " cut at ", size);
      folder.write(name, bytes.substr(0, size));
      CHECK_FAILS_WITH("cannot ship", ship("archives", name));
    }
  }
}

TEST_CASE_FIXTURE(Shipping, "a sparse member keeps its size and its holes, wherever they are") {
  python(R"(import subprocess
open("hole", "wb").truncate(1 << 20)
with open("mixed", "wb") as file: file.seek(300000); file.write(b"text"); file.truncate(900000)
for kind in ("gnu", "pax"): subprocess.run(f"tar -cSf {kind}.tar -H {kind} hole mixed", shell=True, check=True))");
  for (const SideFile& box : ship("archives", "gnu.tar,pax.tar")) {
    for (const char* const name : {"/hole", "/mixed"})
      CHECK((read_file(box.path + name) == read_file(root + name)));
  }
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
