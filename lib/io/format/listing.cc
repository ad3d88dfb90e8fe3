#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "conf/keys.h"
#include "format/file_format.h"
#include "os/file.h"
#include "storage/glob.h"
#include "storage/uri.h"

namespace pipes {
namespace {

bool is_hidden(const FileStatus& file) {
  const std::string name = base_name(file.uri);
  return name.starts_with('_') || name.starts_with('.');
}

std::string some_names_in(Storage& storage, const std::string& folder) {
  constexpr size_t kShown = 5;
  const std::vector<FileStatus> entries = storage.list(folder);
  std::vector<std::string> names;
  for (size_t i = 0; i < std::min(entries.size(), kShown); ++i)
    names.push_back(printable(base_name(entries[i].uri)));
  if (entries.size() > kShown) names.push_back(fmt::format("and {} more", entries.size() - kShown));
  return fmt::format("{} holds {}", display_name(folder), names.empty() ? "nothing" : join(names, ", "));
}

// Why `typed` gave no visible file.
std::string refusal(std::string_view typed, const GlobResult& found, const Configuration& conf) {
  const std::string uri = qualify(typed, conf);
  const std::shared_ptr<Storage> storage = storage_for(uri, conf);
  std::string message = is_pattern(typed) ? fmt::format("Input Pattern {} matches 0 files", printable(uri))
                                          : fmt::format("Input path does not exist: {}", printable(uri));
  if (typed != uri) message += fmt::format(" (given as {})", shell_quote(typed));
  if (!found.matches.empty()) {
    message += fmt::format("; {} is hidden, as is any name that starts with _ or a dot",
                           display_name(found.matches[0].uri));
  } else if (storage->status(uri)) {
    message += "; a file has that very name: put \\ before each of * ? [ { and \\ in it";
  } else if (!found.last_folder.empty()) {
    message += "; " + some_names_in(*storage, found.last_folder);
  }
  return message;
}

struct FolderRules {
  bool is_recursive;
  bool skips_folders;
  bool map_files;
};

void add_folder(Storage& storage, const std::string& uri, FolderRules rules, std::vector<FileStatus>& files) {
  for (FileStatus& entry : storage.list(uri)) {
    if (is_hidden(entry)) continue;
    if (!entry.is_folder) {
      files.push_back(std::move(entry));
    } else if (rules.is_recursive) {
      add_folder(storage, entry.uri, rules, files);
    } else if (auto data = rules.map_files ? storage.status(child_uri(entry.uri, "data")) : std::nullopt;
               data && !data->is_folder) {
      files.push_back(std::move(*data));
    } else if (!rules.skips_folders) {
      throw PermanentError(
          "Not a file: {}; to read the folders inside an input folder, set -D {}=true, or "
          "choose the files with a glob such as {}",
          printable(entry.uri), keys.input_recursive.name, shell_quote(display_name(child_uri(uri, "*"))));
    }
  }
}

}  // namespace

std::vector<FileStatus> list_input(const std::vector<std::string>& paths, const Configuration& conf,
                                   bool map_files) {
  if (paths.empty()) throw PermanentError("No input paths specified in job");
  std::vector<FileStatus> named;
  std::vector<std::string> refusals;
  for (const std::string& list : paths) {
    for (const std::string_view typed : split_patterns(list)) {
      const GlobResult found = glob(typed, conf);
      const size_t before = named.size();
      std::remove_copy_if(found.matches.begin(), found.matches.end(), std::back_inserter(named), is_hidden);
      if (named.size() == before) refusals.push_back(refusal(typed, found, conf));
    }
  }
  if (!refusals.empty()) throw PermanentError("{}", join(refusals, "\n"));

  const FolderRules rules{conf.get(keys.input_recursive), conf.get(keys.input_skips_folders), map_files};
  std::vector<FileStatus> files;
  for (FileStatus& file : named) {
    if (file.is_folder) {
      add_folder(*storage_for(file.uri, conf), file.uri, rules, files);
    } else {
      files.push_back(std::move(file));
    }
  }
  return files;
}

}  // namespace pipes
