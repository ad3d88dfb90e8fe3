#include "stand_in/fs_shell.h"

#include <algorithm>

#include "base/text.h"
#include "os/file.h"
#include "storage/glob.h"
#include "storage/uri.h"
#include "tool/console.h"

namespace pipes {
namespace {

constexpr size_t kMany = SIZE_MAX;

struct FsVerb {
  std::string_view name;
  void (*run)(FsCall&);
  std::string_view flags;
  std::string_view arguments;
  size_t least;
  size_t most = kMany;
  // For a deprecated verb: the flag that it implies, and what Hadoop advises.
  std::string_view implied_flag = {};
  std::string_view advice = {};
};

constexpr FsVerb kVerbs[] = {
    {"cat", fs_cat, "-ignoreCrc", "PATH...", 1},
    {"chgrp", fs_chown, "-R", "GROUP PATH...", 2},
    {"chmod", fs_chmod, "-R", "MODE PATH...", 2},
    {"chown", fs_chown, "-R", "OWNER[:GROUP] PATH...", 2},
    {"copyFromLocal", fs_put, "-f -p -l -d", "LOCAL... PATH", 1},
    {"copyToLocal", fs_get, "-f -p -crc -ignoreCrc", "PATH... LOCAL", 1},
    {"count", fs_count, "", "PATH...", 1},
    {"cp", fs_cp, "-f -p -d", "PATH... PATH", 2},
    {"du", fs_du, "-s -h", "PATH...", 0},
    {"dus", fs_du, "-h", "PATH...", 0, kMany, "-s", "du -s"},
    {"get", fs_get, "-f -p -crc -ignoreCrc", "PATH... LOCAL", 1},
    {"getmerge", fs_getmerge, "-nl -skip-empty-file", "PATH... LOCAL", 2},
    {"ls", fs_ls, "-C -d -h -R", "PATH...", 0},
    {"lsr", fs_ls, "-C -d -h", "PATH...", 0, kMany, "-R", "ls -R"},
    {"mkdir", fs_mkdir, "-p", "PATH...", 1},
    {"mv", fs_mv, "", "PATH... PATH", 2},
    {"put", fs_put, "-f -p -l -d", "LOCAL... PATH", 1},
    {"rm", fs_rm, "-f -r -R -skipTrash -safely", "PATH...", 1},
    {"rmdir", fs_rmdir, "--ignore-fail-on-non-empty", "PATH...", 1},
    {"rmr", fs_rm, "-f -skipTrash", "PATH...", 1, kMany, "-r", "-rm -r"},
    {"setrep", fs_setrep, "-R -w", "N PATH...", 2},
    {"stat", fs_stat, "", "[FORMAT] PATH...", 1},
    {"test", fs_test, "-d -e -f -s -z", "PATH", 1, 1},
    {"text", fs_text, "-ignoreCrc", "PATH...", 1},
    {"touchz", fs_touchz, "", "PATH...", 1},
};

std::string usage_of(const FsVerb& verb) {
  std::string text = fmt::format("-{}", verb.name);
  for (const std::string_view flag : split(verb.flags, " ")) {
    if (!flag.empty()) text += fmt::format(" [{}]", flag);
  }
  return fmt::format("{} {}\n", text, verb.arguments);
}

std::string usage_page() {
  std::string text = "Usage: hadoop fs [generic options]\n";
  for (const FsVerb& verb : kVerbs) text += "\t" + usage_of(verb);
  return text;
}

// Takes -D, -conf and -fs from the front. The root is the one file system, so none of them changes a verb.
void skip_generic_options(Words& words) {
  while (!words.empty()) {
    const bool has_value = words[0] == "-D" || words[0] == "-conf" || words[0] == "-fs";
    if (!has_value && !words[0].starts_with("-D")) return;
    words.erase(words.begin(), words.begin() + (has_value && words.size() > 1 ? 2 : 1));
  }
}

int run_verb(const FsVerb& verb, const Words& words) {
  if (!verb.advice.empty())
    print_error(verb.name, fmt::format("DEPRECATED: Please use '{}' instead.", verb.advice));
  const auto known = split(verb.flags, " ");
  Words flags = {std::string(verb.implied_flag)};
  auto word = words.begin() + 1;
  for (; word != words.end() && word->starts_with('-') && *word != "-" && *word != "--"; ++word) {
    if (std::ranges::count(known, *word) == 0) throw FsUsageError("Illegal option {}", *word);
    flags.push_back(*word);
  }
  if (word != words.end() && *word == "--") ++word;
  Words arguments(word, words.end());
  const size_t count = arguments.size();
  if (count < verb.least)
    throw FsUsageError("Not enough arguments: expected {} but got {}", verb.least, count);
  if (count > verb.most) throw FsUsageError("Too many arguments: expected {} but got {}", verb.most, count);
  if (arguments.empty()) arguments = {"."};

  Configuration settings;
  take_stand_in_from_environment(settings);
  if (!is_stand_in(settings)) throw Error("{} is not set; see man pipes-stand-in", kStandInRootVariable);
  FsCall call(verb.name, std::move(flags), std::move(arguments), std::move(settings));
  try {
    call.attempt([&] { verb.run(call); });
  } catch (const OutputClosed&) {
    print_error(verb.name, "Unable to write to output stream.");
    return 1;
  }
  return call.status();
}

bool is_reserved(const std::string& uri) {
  const Uri parts = Uri::parse(uri);
  return parts.scheme == "hdfs" && split(parts.path, "/").at(1) == kStandInHomeName;
}

bool is_hidden(const std::string& uri) {
  return is_reserved(uri) || (base_name(uri).starts_with('.') && uri.ends_with(".crc"));
}

}  // namespace

int run_fs_shell(Words words) {
  skip_generic_options(words);
  const std::string name = words.empty() ? "" : words.front();
  if (name == "-help" || name == "-usage") {
    print(usage_page());
    return 0;
  }
  for (const FsVerb& verb : kVerbs) {
    if (name != fmt::format("-{}", verb.name)) continue;
    try {
      return run_verb(verb, words);
    } catch (const FsUsageError& error) {
      print_error(name, error.what());
      print_to_stderr("Usage: hadoop fs [generic options] " + usage_of(verb));
      return 255;
    }
  }
  if (!words.empty()) print_error(printable(name), "Unknown command");
  print_to_stderr(usage_page());
  return 255;
}

Error fs_error(const FsPath& path, std::string_view reason) { return Error("`{}': {}", path.shown, reason); }

std::string FsCall::take_first_argument() {
  std::string first = std::move(arguments.front());
  arguments.erase(arguments.begin());
  return first;
}

std::string FsCall::take_last_argument() {
  std::string last = std::move(arguments.back());
  arguments.pop_back();
  return last;
}

bool FsCall::has(std::string_view flag) const { return std::ranges::count(flags_, flag) > 0; }

FsPath FsCall::at(std::string shown, std::string uri) const {
  FsPath path{std::move(shown), std::move(uri)};
  if (is_reserved(path.uri)) throw fs_error(path, "Permission denied");
  path.status = storage_for(path.uri, settings_)->status(path.uri);
  return path;
}

FsPath FsCall::find(const std::string& typed, Side side) const {
  const bool is_local = side == Side::kLocal && Uri::parse(typed).scheme.empty() && !typed.empty();
  std::string shown = typed;
  if (Uri::parse(typed).path.size() > 1 && typed.ends_with('/')) shown.pop_back();
  return at(shown, is_local ? "file:" + absolute_path(typed) : qualify(typed, settings_));
}

FsPath FsCall::child(const FsPath& folder, const std::string& name) const {
  return at(folder.shown == "." ? name : child_uri(folder.shown, name), child_uri(folder.uri, name));
}

std::vector<FsPath> FsCall::children(const FsPath& folder) const {
  std::vector<FsPath> paths;
  for (const FileStatus& entry : storage_for(folder.uri, settings_)->list(folder.uri)) {
    if (!is_hidden(entry.uri)) paths.push_back(child(folder, base_name(entry.uri)));
  }
  return paths;
}

std::vector<FsPath> FsCall::matches(const std::string& typed, Side side) const {
  const FsPath literal = find(typed, side);
  if (literal.status && (side == Side::kLocal || !is_pattern(typed))) return {literal};

  const Configuration conf = side == Side::kLocal ? Configuration() : settings_;
  const Uri form = Uri::parse(typed);
  const std::string working = child_uri(Uri::parse(qualify(".", conf)).path, "");
  std::vector<FsPath> paths;
  for (const FileStatus& match : glob(typed, conf).matches) {
    if (is_hidden(match.uri)) continue;
    std::string shown = Uri::parse(match.uri).path;
    if (!form.path.starts_with('/') && shown.starts_with(working)) shown.erase(0, working.size());
    paths.push_back({typed.substr(0, typed.size() - form.path.size()) + shown, match.uri, match});
  }
  return paths;
}

void FsCall::attempt(const std::function<void()>& step) {
  try {
    step();
  } catch (const FsUsageError&) {
    throw;
  } catch (const Error& error) {
    print_error(verb_, error.what());
    status_ = 1;
  }
}

std::vector<FsPath> FsCall::expand(Side side) {
  std::vector<FsPath> all;
  for (const std::string& typed : arguments) {
    attempt([&] {
      const std::vector<FsPath> paths = matches(typed, side);
      if (paths.empty() && !(verb_.starts_with("rm") && has("-f")))
        throw fs_error({typed}, "No such file or directory");
      all.insert(all.end(), paths.begin(), paths.end());
    });
  }
  return all;
}

void FsCall::for_each(const Visit& visit) {
  for (const FsPath& path : expand()) attempt([&] { visit(path); });
}

void FsCall::walk(const FsPath& path, const Visit& visit) {
  visit(path);
  if (!path.is_folder()) return;
  for (const FsPath& entry : children(path)) attempt([&] { walk(entry, visit); });
}

std::string FsCall::place(const FsPath& path) const {
  return storage_for(path.uri, settings_)->local_path(path.uri).value_or("");
}

std::string FsCall::place_to_change(const FsPath& path) const {
  const Uri uri = Uri::parse(path.uri);
  // A task knows its output folder by a local name.
  const std::string root = storage_for("hdfs:///", settings_)->local_path("hdfs:///").value_or("/");
  if (uri.scheme == "file" && uri.path.starts_with(root + "/"))
    return place({.uri = "hdfs://" + uri.path.substr(root.size())});
  if (uri.scheme != "hdfs") {
    throw fs_error(path, "Permission denied: the stand-in changes nothing outside its root");
  }
  return place(path);
}

struct stat FsCall::examine(const FsPath& path) const {
  struct stat found {};
  if (stat(place(path).c_str(), &found) != 0) throw fs_error(path, describe_errno(errno));
  return found;
}

}  // namespace pipes
