// The verbs of `hadoop fs` that copy or change files.
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "os/file.h"
#include "stand_in/fs_shell.h"
#include "storage/new_file.h"
#include "storage/uri.h"
#include "tool/console.h"

namespace pipes {
namespace {

using Side = FsCall::Side;

void require_parent(const FsPath& path, const std::string& place) {
  if (!is_folder(parent_path(place))) throw fs_error(path, "No such file or directory");
}

void refuse_root(const FsPath& path) {
  if (Uri::parse(path.uri).path == "/") throw fs_error(path, "Permission denied: it is the root");
}

// Whether the place `inner` is `outer` or lies in it, by any name.
bool lies_in(std::string inner, const struct stat& outer) {
  for (struct stat file{};; inner = parent_path(inner)) {
    const bool exists = stat(inner.c_str(), &file) == 0;
    if (!exists && errno != ENOENT && errno != ENOTDIR)
      throw errno_error("cannot examine {}", printable(inner));
    if (exists && file.st_dev == outer.st_dev && file.st_ino == outer.st_ino) return true;
    if (inner == "/") return false;
  }
}

// The last argument of a verb that copies or moves: a new name, or a folder to put things in.
class Destination {
 public:
  Destination(FsCall& call, Side side) : call_(call), side_(side) {
    const std::string typed = call.arguments.size() > 1 ? call.take_last_argument() : ".";
    const std::vector<FsPath> paths = call.matches(typed, side);
    if (paths.size() > 1) throw fs_error({typed}, "Too many matches");
    path_ = paths.empty() ? call.find(typed, side) : paths.front();
    if (typed.ends_with('/') && !path_.status) throw fs_error({typed}, "No such file or directory");
  }

  // Calls `action` with each of the other arguments' matches and where it is to go.
  void for_each(Side from, const std::function<void(const FsPath&, const FsPath&)>& action) {
    const std::vector<FsPath> sources = call_.expand(from);
    if (sources.size() > 1 && !path_.is_folder()) {
      throw fs_error(path_, path_.status ? "Is not a directory" : "No such file or directory");
    }
    for (const FsPath& source : sources) {
      call_.attempt([&] {
        const FsPath target = target_for(base_name(source.uri));
        if (lies_in(place(target), call_.examine(source))) {
          throw fs_error(source, fmt::format("`{}' is the same, or lies in it", target.shown));
        }
        action(source, target);
      });
    }
  }

  FsPath target_for(const std::string& name) const {
    return path_.is_folder() ? call_.child(path_, name) : path_;
  }

  void copy(const FsPath& source, const FsPath& target) {
    if (!source.is_folder()) {
      write(File::open(call_.place(source)), target);
    } else {
      if (target.status && !target.is_folder()) throw fs_error(target, "Is not a directory");
      require_parent(target, place(target));
      make_folders(place(target));
      for (const FsPath& entry : call_.children(source)) {
        call_.attempt([&] { copy(entry, call_.child(target, base_name(entry.uri))); });
      }
    }
    if (call_.has("-p")) preserve(call_.examine(source), target);
  }

  void write(File source, const FsPath& target) const {
    if (target.status && (!call_.has("-f") || target.is_folder())) throw fs_error(target, "File exists");
    require_parent(target, place(target));
    NewFile file(place(target));
    copy_bytes(source, file);
    file.finish();
  }

 private:
  std::string place(const FsPath& path) const {
    return side_ == Side::kLocal ? call_.place(path) : call_.place_to_change(path);
  }

  void preserve(const struct stat& source, const FsPath& target) const {
    const timespec times[] = {source.st_atim, source.st_mtim};
    const std::string path = place(target);
    if (chmod(path.c_str(), source.st_mode & 0777) != 0 || utimensat(AT_FDCWD, path.c_str(), times, 0) != 0) {
      throw fs_error(target, describe_errno(errno));
    }
  }

  FsCall& call_;
  Side side_;
  FsPath path_;
};

void copy_all(FsCall& call, Side from, Side to) {
  Destination destination(call, to);
  if (from == Side::kLocal && call.arguments == Words{"-"}) {
    return destination.write(File::open("-"), destination.target_for("-"));
  }
  destination.for_each(from,
                       [&](const FsPath& source, const FsPath& target) { destination.copy(source, target); });
}

// An attempt at each argument, which is no pattern and need not exist.
void for_each_name(FsCall& call, const FsCall::Visit& visit) {
  for (const std::string& typed : call.arguments) call.attempt([&] { visit(call.find(typed)); });
}

// `spec` is octal, or like "u+x,go=r". Nothing if it is neither.
std::optional<mode_t> changed_mode(std::string_view spec, mode_t mode) {
  if (spec.size() >= 3 && spec.size() <= 4 && spec.find_first_not_of("01234567") == std::string_view::npos) {
    return std::stoul(std::string(spec), nullptr, 8) & 01777;
  }
  for (const std::string_view clause : split(spec, ",")) {
    const size_t sign = clause.find_first_not_of("ugoa");
    if (sign == std::string_view::npos || clause.find_first_of("+-=") != sign) return std::nullopt;
    if (clause.find_first_not_of("rwxXt", sign + 1) != std::string_view::npos) return std::nullopt;
    const auto bits_for = [&](char letter, mode_t bits) {
      return clause.find(letter) == std::string_view::npos ? 0 : bits;
    };
    const mode_t whom =
        bits_for('u', 0700) | bits_for('g', 0070) | bits_for('o', 01007) | bits_for('a', 01777);
    const mode_t mask = whom == 0 ? 01777 : whom;
    const mode_t bits =
        mask & (bits_for('r', 0444) | bits_for('w', 0222) | bits_for('x', 0111) | bits_for('t', 01000) |
                bits_for('X', S_ISDIR(mode) || (mode & 0111) != 0 ? 0111 : 0));
    mode = clause[sign] == '+' ? mode | bits : clause[sign] == '-' ? mode & ~bits : (mode & ~mask) | bits;
  }
  return mode & 01777;
}

}  // namespace

void fs_put(FsCall& call) { copy_all(call, Side::kLocal, Side::kHdfs); }
void fs_get(FsCall& call) { copy_all(call, Side::kHdfs, Side::kLocal); }
void fs_cp(FsCall& call) { copy_all(call, Side::kHdfs, Side::kHdfs); }

void fs_mv(FsCall& call) {
  Destination(call, Side::kHdfs).for_each(Side::kHdfs, [&](const FsPath& source, const FsPath& target) {
    if (target.status) throw fs_error(target, "File exists");
    require_parent(target, call.place(target));
    rename_path(call.place_to_change(source), call.place_to_change(target));
  });
}

void fs_getmerge(FsCall& call) {
  const FsPath target = call.find(call.take_last_argument(), Side::kLocal);
  if (target.is_folder()) throw fs_error(target, "Is a directory");
  const std::vector<FsPath> sources = call.expand();
  if (call.status() != 0) return;
  std::vector<std::string> parts;
  for (const FsPath& source : sources) {
    for (const FsPath& path : source.is_folder() ? call.children(source) : std::vector{source}) {
      if (!path.is_folder()) parts.push_back(call.place(path));
    }
  }
  check_may_replace("-getmerge", {call.place(target)}, parts);
  make_folders(parent_path(call.place(target)));
  NewFile merged(call.place(target));
  for (const std::string& part : parts) {
    File file = File::open(part);
    copy_bytes(file, merged);
    if (call.has("-nl") && (file.size() > 0 || !call.has("-skip-empty-file"))) merged.write("\n");
  }
  merged.finish();
}

void fs_mkdir(FsCall& call) {
  for_each_name(call, [&](const FsPath& path) {
    if (path.status && !path.is_folder()) throw fs_error(path, "Is not a directory");
    if (path.status && !call.has("-p")) throw fs_error(path, "File exists");
    if (!call.has("-p")) require_parent(path, call.place(path));
    make_folders(call.place_to_change(path));
  });
}

void fs_touchz(FsCall& call) {
  for_each_name(call, [&](const FsPath& path) {
    if (path.is_folder()) throw fs_error(path, "Is a directory");
    if (path.status && path.status->size > 0) throw fs_error(path, "Not a zero-length file");
    require_parent(path, call.place(path));
    replace_file(call.place_to_change(path), "");
  });
}

void fs_rm(FsCall& call) {
  call.for_each([&](const FsPath& path) {
    if (path.is_folder() && !call.has("-r") && !call.has("-R")) throw fs_error(path, "Is a directory");
    refuse_root(path);
    if (!remove_tree(call.place_to_change(path))) throw fs_error(path, "Input/output error");
    print(fmt::format("Deleted {}\n", path.shown));
  });
}

void fs_rmdir(FsCall& call) {
  call.for_each([&](const FsPath& path) {
    if (!path.is_folder()) throw fs_error(path, "Is not a directory");
    refuse_root(path);
    const std::string place = call.place_to_change(path);
    if (rmdir(place.c_str()) == 0) return;
    if (errno != ENOTEMPTY) throw fs_error(path, describe_errno(errno));
    if (!call.has("--ignore-fail-on-non-empty")) throw fs_error(path, "Directory is not empty");
  });
}

void fs_chmod(FsCall& call) {
  const std::string spec = call.take_first_argument();
  if (!changed_mode(spec, 0))
    throw FsUsageError("chmod : mode '{}' does not match the expected pattern.", spec);
  const auto change = [&](const FsPath& path) {
    const mode_t mode = changed_mode(spec, call.examine(path).st_mode).value_or(0);
    if (chmod(call.place_to_change(path).c_str(), mode) != 0) throw fs_error(path, describe_errno(errno));
  };
  call.for_each([&](const FsPath& path) { call.has("-R") ? call.walk(path, change) : change(path); });
}

// HDFS's users are not this machine's, so only the paths are checked.
void fs_chown(FsCall& call) {
  call.take_first_argument();
  call.expand();
}

void fs_setrep(FsCall& call) {
  const std::string count = call.take_first_argument();
  if (parse_integer(count).value_or(0) < 1)
    throw FsUsageError("Illegal replication, a positive integer expected");
  call.for_each([&](const FsPath& top) {
    call.walk(top, [&](const FsPath& path) {
      if (!path.is_folder()) print(fmt::format("Replication {} set: {}\n", count, path.shown));
    });
  });
}

}  // namespace pipes
