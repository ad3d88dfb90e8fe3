// The verbs of `hadoop fs` that change nothing.
#include <grp.h>
#include <pwd.h>

#include <algorithm>
#include <ctime>

#include "format/codec.h"
#include "format/output_format.h"
#include "format/sequence_file.h"
#include "os/file.h"
#include "stand_in/fs_shell.h"
#include "tool/console.h"

namespace pipes {
namespace {

// With -h, "3.8 K" and "4 K", as Hadoop's TraditionalBinaryPrefix writes them.
std::string size_text(const FsCall& call, uint64_t bytes) {
  if (!call.has("-h") || bytes < 1024) return std::to_string(bytes);
  size_t shift = 10;
  while (shift < 60 && bytes >> shift >= 1024) shift += 10;
  const char prefix = "KMGTPE"[shift / 10 - 1];
  const uint64_t unit = uint64_t{1} << shift;
  if (bytes % unit == 0) return fmt::format("{} {}", bytes / unit, prefix);
  return fmt::format("{:.1f} {}", static_cast<double>(bytes) / static_cast<double>(unit), prefix);
}

std::string time_text(const std::tm* time, const char* format) {
  char text[64];
  return {text, time ? std::strftime(text, sizeof text, format, time) : 0};
}

std::string owner_of(const struct stat& file) {
  const passwd* user = getpwuid(file.st_uid);
  return user ? user->pw_name : std::to_string(file.st_uid);
}

std::string group_of(const struct stat& file) {
  const group* found = getgrgid(file.st_gid);
  return found ? found->gr_name : std::to_string(file.st_gid);
}

std::string permissions_of(const struct stat& file) {
  std::string text = "rwxrwxrwx";
  for (size_t bit = 0; bit < text.size(); ++bit) {
    if ((file.st_mode & (0400U >> bit)) == 0) text[bit] = '-';
  }
  return text;
}

uint64_t size_of(const FsPath& path) { return path.status ? path.status->size : 0; }

void print_entry(const FsCall& call, const FsPath& path) {
  if (call.has("-C")) return print(path.shown + "\n");
  const struct stat file = call.examine(path);
  print(fmt::format("{}{} {:>3} {} {} {:>10} {} {}\n", path.is_folder() ? 'd' : '-', permissions_of(file),
                    path.is_folder() ? '-' : '1', owner_of(file), group_of(file),
                    size_text(call, size_of(path)),
                    time_text(std::localtime(&file.st_mtime), "%Y-%m-%d %H:%M"), path.shown));
}

struct Totals {
  uint64_t folders = 0;
  uint64_t files = 0;
  uint64_t bytes = 0;
};

Totals totals_of(FsCall& call, const FsPath& top) {
  Totals totals;
  call.walk(top, [&](const FsPath& path) {
    ++(path.is_folder() ? totals.folders : totals.files);
    totals.bytes += size_of(path);
  });
  return totals;
}

std::string stat_field(char letter, const FsPath& path, const struct stat& file) {
  switch (letter) {
    case 'a': return fmt::format("{:o}", file.st_mode & 01777);
    case 'A': return permissions_of(file);
    case 'b': return std::to_string(size_of(path));
    case 'F': return path.is_folder() ? "directory" : "regular file";
    case 'g': return group_of(file);
    case 'n': return base_name(path.uri);
    case 'o': return std::to_string(path.status && !path.is_folder() ? path.status->block_size : 0);
    case 'r': return path.is_folder() ? "0" : "1";
    case 'u': return owner_of(file);
    case 'y': return time_text(std::gmtime(&file.st_mtime), "%Y-%m-%d %H:%M:%S");
    case 'Y': return std::to_string(file.st_mtime * 1000 + file.st_mtim.tv_nsec / 1'000'000);
    default: return {letter};
  }
}

File open_to_read(const FsCall& call, const FsPath& path) {
  if (path.is_folder()) throw fs_error(path, "Is a directory");
  return File::open(call.place(path));
}

}  // namespace

void fs_ls(FsCall& call) {
  const auto show = [&](const FsPath& path) { print_entry(call, path); };
  call.for_each([&](const FsPath& path) {
    if (!path.is_folder() || call.has("-d")) return show(path);
    const std::vector<FsPath> entries = call.children(path);
    if (!entries.empty() && !call.has("-R") && !call.has("-C"))
      print(fmt::format("Found {} items\n", entries.size()));
    for (const FsPath& entry : entries) call.has("-R") ? call.walk(entry, show) : show(entry);
  });
}

void fs_cat(FsCall& call) {
  File out = File::create("-");
  call.for_each([&](const FsPath& path) {
    File file = open_to_read(call, path);
    copy_bytes(file, out);
  });
}

void fs_text(FsCall& call) {
  File out = File::create("-");
  call.for_each([&](const FsPath& path) {
    File file = open_to_read(call, path);
    std::string magic(kSequenceFileMagic.size(), '\0');
    file.read_at(0, magic.data(), magic.size());
    if (magic == kSequenceFileMagic) {
      const Configuration defaults;
      const auto format = make_output_format(defaults);
      const auto records = read_sequence_file(file, path.shown);
      const auto lines = format.open(out, records->schema());
      copy_records(*records, *lines);
      return lines->finish();
    }
    const auto plain = decompress_by_suffix(file, magic.starts_with("\x1f\x8b") ? ".gz" : path.uri);
    copy_bytes(plain ? *plain : file, out);
  });
}

void fs_du(FsCall& call) {
  std::vector<std::pair<std::string, std::string>> rows;
  size_t width = 0;
  call.for_each([&](const FsPath& top) {
    for (const FsPath& path : top.is_folder() && !call.has("-s") ? call.children(top) : std::vector{top}) {
      rows.emplace_back(size_text(call, totals_of(call, path).bytes), path.shown);
      width = std::max(width, rows.back().first.size());
    }
  });
  for (const auto& [size, shown] : rows) print(fmt::format("{0:<{1}}  {0:<{1}}  {2}\n", size, width, shown));
}

void fs_count(FsCall& call) {
  call.for_each([&](const FsPath& path) {
    const Totals totals = totals_of(call, path);
    print(fmt::format("{:12} {:12} {:18} {}\n", totals.folders, totals.files, totals.bytes, path.shown));
  });
}

void fs_stat(FsCall& call) {
  std::string format = "%y";
  if (call.arguments.size() > 1 && call.arguments.front().find('%') != std::string::npos) {
    format = call.take_first_argument();
  }
  call.for_each([&](const FsPath& path) {
    const struct stat file = call.examine(path);
    std::string line;
    for (size_t at = 0; at < format.size(); ++at) {
      const bool is_field = format[at] == '%' && at + 1 < format.size();
      line += is_field ? stat_field(format[++at], path, file) : std::string{format[at]};
    }
    print(line + "\n");
  });
}

void fs_test(FsCall& call) {
  const int flags = call.has("-d") + call.has("-e") + call.has("-f") + call.has("-s") + call.has("-z");
  if (flags != 1)
    throw FsUsageError("{}", flags == 0 ? "No test flag given" : "Only one test flag is allowed");
  const std::vector<FsPath> paths = call.matches(call.arguments.front());
  const auto fails = [&](const FsPath& path) {
    return (call.has("-d") && !path.is_folder()) || (call.has("-f") && path.is_folder()) ||
           (call.has("-s") && size_of(path) == 0) || (call.has("-z") && size_of(path) > 0);
  };
  if (paths.empty() || std::ranges::any_of(paths, fails)) call.fail_quietly();
}

}  // namespace pipes
