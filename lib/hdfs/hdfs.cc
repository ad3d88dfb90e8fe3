#include "hdfs.h"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

#include <climits>
#include <cstdio>
#include <cstring>
#include <variant>

#include "base/text.h"
#include "conf/keys.h"
#include "open_file.h"
#include "os/file.h"
#include "storage/uri.h"

using namespace pipes;

struct hdfsBuilder {
  std::optional<std::string> node;
  tPort port = 0;
  Configuration::Entries settings;
};

struct hdfs_internal {
  Configuration conf;  // Its fs.defaultFS is the file system that was connected to.
};

struct hdfsFile_internal {
  std::variant<FileReader, FileWriter> stream;
};

namespace {

// Returns what `work` does, or else `failed`, having reported the exception.
template <typename Result, typename Work>
Result guarded(const char* call, Result failed, Work work) noexcept {
  int code = EIO;
  try {
    return work();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", call, error.what());
    if (const auto* const refused = dynamic_cast<const Refused*>(&error)) code = refused->code;
    if (dynamic_cast<const UsageError*>(&error) != nullptr) code = EINVAL;
    if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) code = ENOMEM;
  }
  errno = code;
  return failed;
}

// For the calls that return 0 or -1.
template <typename Work>
int status_of(const char* call, Work work) noexcept {
  return guarded(call, -1, [&] { return work(), 0; });
}

template <typename Value>
Value* given(Value* pointer) {
  if (pointer == nullptr) throw UsageError("an argument is NULL");
  return pointer;
}

uint64_t not_negative(int64_t number) {
  if (number < 0) throw UsageError("a length or position is {}", number);
  return static_cast<uint64_t>(number);
}

struct Place {
  Place(const Configuration& conf, const char* path)
      : uri(qualify(given(path), conf)), storage(storage_for(uri, conf)) {}

  FileStatus status() const {
    if (std::optional<FileStatus> found = storage->status(uri)) return *found;
    throw Refused(ENOENT, fmt::format("{} does not exist", printable(uri)));
  }

  std::string uri;
  std::shared_ptr<Storage> storage;
};

template <typename Stream>
Stream& as(hdfsFile file) {
  if (Stream* const stream = std::get_if<Stream>(&given(file)->stream)) return *stream;
  throw Refused(EINVAL, std::is_same_v<Stream, FileReader> ? "the file is open for writing"
                                                           : "the file is open for reading");
}

hdfsFS connect_to(const hdfsBuilder& builder) {
  auto fs = std::make_unique<hdfs_internal>();
  Configuration& conf = fs->conf;
  conf.load_site_files();
  for (const auto& [key, value] : builder.settings) conf.set(key, value);
  if (!builder.node) {
    conf.set(keys.default_fs, "file:///");
    return fs.release();
  }
  take_stand_in_from_environment(conf);
  if (*builder.node != "default") {
    Uri uri = Uri::parse(*builder.node);
    if (uri.scheme.empty()) uri = {"hdfs", *builder.node, "/"};
    if (builder.port != 0) uri.authority += fmt::format(":{}", builder.port);
    if (uri.scheme == "file") conf.unset(keys.stand_in_root);
    storage_for(uri.text(), conf);  // While fs.defaultFS still says which cluster the site files describe.
    conf.set(keys.default_fs, uri.text());
  }
  storage_for(qualify("/", conf), conf);
  return fs.release();
}

hdfsFS connect_as(const char* call, const char* node, tPort port, const char* user) {
  return guarded(call, hdfsFS{}, [&] {
    hdfsBuilder builder{.port = port};
    hdfsBuilderSetNameNode(&builder, node);
    hdfsBuilderSetUserName(&builder, user);
    return connect_to(builder);
  });
}

void name_local_owners(const std::string& path, FileStatus& file) {
  struct stat found {};
  if (stat(path.c_str(), &found) != 0) return;
  char strings[16384];
  passwd user{}, *has_user = nullptr;
  getpwuid_r(found.st_uid, &user, strings, sizeof strings, &has_user);
  file.owner = has_user != nullptr ? user.pw_name : std::to_string(found.st_uid);
  group team{}, *has_team = nullptr;
  getgrgid_r(found.st_gid, &team, strings, sizeof strings, &has_team);
  file.group = has_team != nullptr ? team.gr_name : std::to_string(found.st_gid);
}

hdfsFileInfo* describe(Storage& storage, std::vector<FileStatus> files) {
  constexpr int64_t kSecond = 1'000'000'000;
  for (FileStatus& file : files) {
    if (const std::optional<std::string> path = storage.local_path(file.uri)) name_local_owners(*path, file);
  }
  auto* const entries = new hdfsFileInfo[files.size()];
  std::transform(files.begin(), files.end(), entries, [](const FileStatus& file) {
    return hdfsFileInfo{file.is_folder ? kObjectKindDirectory : kObjectKindFile,
                        strdup(file.uri.c_str()),
                        file.modified_ns / kSecond,
                        static_cast<tOffset>(file.size),
                        static_cast<short>(file.replication),
                        static_cast<tOffset>(file.block_size),
                        strdup(file.owner.c_str()),
                        strdup(file.group.c_str()),
                        static_cast<short>(file.permissions),
                        file.accessed_ns / kSecond};
  });
  return entries;
}

}  // namespace

hdfsFS hdfsConnect(const char* node, tPort port) { return connect_as(__func__, node, port, nullptr); }

hdfsFS hdfsConnectAsUser(const char* node, tPort port, const char* user) {
  return connect_as(__func__, node, port, user);
}

hdfsFS hdfsConnectNewInstance(const char* node, tPort port) {
  return connect_as(__func__, node, port, nullptr);
}

hdfsFS hdfsConnectAsUserNewInstance(const char* node, tPort port, const char* user) {
  return connect_as(__func__, node, port, user);
}

int hdfsDisconnect(hdfsFS fs) {
  return status_of(__func__, [&] { delete given(fs); });
}

hdfsBuilder* hdfsNewBuilder() { return new (std::nothrow) hdfsBuilder; }

void hdfsBuilderSetNameNode(hdfsBuilder* builder, const char* node) {
  builder->node = node != nullptr ? std::optional<std::string>(node) : std::nullopt;
}

void hdfsBuilderSetNameNodePort(hdfsBuilder* builder, tPort port) { builder->port = port; }

void hdfsBuilderSetUserName(hdfsBuilder* builder, const char* user) {
  if (user != nullptr) hdfsBuilderConfSetStr(builder, keys.hdfs_user.name.data(), user);
}

// Every connection is a new one.
void hdfsBuilderSetForceNewInstance(hdfsBuilder*) {}

int hdfsBuilderConfSetStr(hdfsBuilder* builder, const char* key, const char* value) {
  return status_of(__func__, [&] { given(builder)->settings[given(key)] = value != nullptr ? value : ""; });
}

hdfsFS hdfsBuilderConnect(hdfsBuilder* builder) {
  return guarded(__func__, hdfsFS{},
                 [&] { return connect_to(*std::unique_ptr<hdfsBuilder>(given(builder))); });
}

void hdfsFreeBuilder(hdfsBuilder* builder) { delete builder; }

hdfsFile hdfsOpenFile(hdfsFS fs, const char* path, int flags, int, short replication, tSize block_size) {
  return guarded(__func__, hdfsFile{}, [&] {
    if ((flags & O_ACCMODE) == O_RDWR || (flags & O_EXCL) != 0)
      throw Refused(ENOTSUP, "HDFS has neither O_RDWR nor O_EXCL");
    Configuration conf = given(fs)->conf;
    if (replication > 0) conf.set(keys.replication, replication);
    if (block_size > 0) conf.set(keys.hdfs_block_size, block_size);
    const Place place(conf, path);
    if ((flags & O_ACCMODE) == O_RDONLY)
      return new hdfsFile_internal{FileReader(place.storage, place.status())};
    return new hdfsFile_internal{FileWriter(place.storage, place.uri, (flags & O_APPEND) != 0)};
  });
}

int hdfsCloseFile(hdfsFS, hdfsFile file) {
  return status_of(__func__, [&] {
    const std::unique_ptr<hdfsFile_internal> owned(given(file));
    if (hdfsFileIsOpenForWrite(file) != 0) as<FileWriter>(file).commit();
  });
}

int hdfsFileIsOpenForRead(hdfsFile file) { return std::holds_alternative<FileReader>(file->stream); }

int hdfsFileIsOpenForWrite(hdfsFile file) { return std::holds_alternative<FileWriter>(file->stream); }

tSize hdfsRead(hdfsFS, hdfsFile file, void* buffer, tSize length) {
  return guarded(__func__, -1, [&] {
    return static_cast<tSize>(as<FileReader>(file).read(static_cast<char*>(buffer), not_negative(length)));
  });
}

tSize hdfsPread(hdfsFS, hdfsFile file, tOffset position, void* buffer, tSize length) {
  return guarded(__func__, -1, [&] {
    return static_cast<tSize>(as<FileReader>(file).read_at(not_negative(position), static_cast<char*>(buffer),
                                                           not_negative(length)));
  });
}

int hdfsPreadFully(hdfsFS fs, hdfsFile file, tOffset position, void* buffer, tSize length) {
  const tSize size = hdfsPread(fs, file, position, buffer, length);
  if (size < 0) return -1;
  return status_of(__func__, [&] {
    if (size < length) throw Error("the file ends after {} of the {} bytes", size, length);
  });
}

int hdfsSeek(hdfsFS, hdfsFile file, tOffset position) {
  return status_of(__func__, [&] { as<FileReader>(file).seek(not_negative(position)); });
}

tOffset hdfsTell(hdfsFS, hdfsFile file) {
  return guarded(__func__, tOffset{-1}, [&] {
    return std::visit([](const auto& stream) { return static_cast<tOffset>(stream.position()); },
                      given(file)->stream);
  });
}

int hdfsAvailable(hdfsFS, hdfsFile file) {
  return guarded(__func__, -1, [&] {
    const FileReader& reader = as<FileReader>(file);
    return static_cast<int>(std::min<uint64_t>(reader.size() - reader.position(), INT_MAX));
  });
}

tSize hdfsWrite(hdfsFS, hdfsFile file, const void* buffer, tSize length) {
  return guarded(__func__, -1, [&] {
    as<FileWriter>(file).write({static_cast<const char*>(buffer), not_negative(length)});
    return length;
  });
}

int hdfsFlush(hdfsFS, hdfsFile file) {
  return status_of(__func__, [&] { as<FileWriter>(file).flush(); });
}

int hdfsHFlush(hdfsFS, hdfsFile file) {
  return status_of(__func__, [&] { as<FileWriter>(file).commit(); });
}

int hdfsExists(hdfsFS fs, const char* path) {
  return guarded(__func__, -1, [&] {
    if (const Place place(given(fs)->conf, path); place.storage->status(place.uri)) return 0;
    errno = ENOENT;
    return -1;
  });
}

hdfsFileInfo* hdfsGetPathInfo(hdfsFS fs, const char* path) {
  return guarded<hdfsFileInfo*>(__func__, nullptr, [&] {
    const Place place(given(fs)->conf, path);
    return describe(*place.storage, {place.status()});
  });
}

hdfsFileInfo* hdfsListDirectory(hdfsFS fs, const char* path, int* count) {
  return guarded<hdfsFileInfo*>(__func__, nullptr, [&] {
    *given(count) = 0;
    const Place place(given(fs)->conf, path);
    std::vector<FileStatus> files = {place.status()};
    if (files[0].is_folder) files = place.storage->list(place.uri);
    *count = static_cast<int>(files.size());
    errno = 0;
    return files.empty() ? nullptr : describe(*place.storage, std::move(files));
  });
}

void hdfsFreeFileInfo(hdfsFileInfo* entries, int count) {
  for (int i = 0; i < count; ++i) {
    for (char* const text : {entries[i].mName, entries[i].mOwner, entries[i].mGroup}) std::free(text);
  }
  delete[] entries;
}

int hdfsCreateDirectory(hdfsFS fs, const char* path) {
  return status_of(__func__, [&] {
    const Place place(given(fs)->conf, path);
    place.storage->make_folders(place.uri);
  });
}

int hdfsRename(hdfsFS fs, const char* from, const char* to) {
  return status_of(__func__, [&] {
    const Place source(given(fs)->conf, from);
    const Place target(fs->conf, to);
    const Uri here = Uri::parse(source.uri);
    const Uri there = Uri::parse(target.uri);
    if (here.scheme != there.scheme || here.authority != there.authority)
      throw Refused(EXDEV, fmt::format("{} is on another file system", printable(target.uri)));
    const bool is_folder = target.storage->status(target.uri).value_or(FileStatus()).is_folder;
    source.storage->rename(source.uri, is_folder ? child_uri(target.uri, base_name(source.uri)) : target.uri);
  });
}

int hdfsDelete(hdfsFS fs, const char* path, int recursive) {
  return status_of(__func__, [&] {
    const Place place(given(fs)->conf, path);
    place.storage->remove(place.status().uri, recursive != 0);
  });
}
