#include "output/renames.h"

#include "base/error.h"
#include "os/file.h"
#include "storage/uri.h"

namespace pipes {

void Renames::all_or_none(const std::function<void()>& steps) {
  try {
    steps();
  } catch (const std::exception& error) {
    try {
      undo();
    } catch (const Error& second) {
      throw Error("{}\n  It could not be undone, so look for earlier files in {}: {}", error.what(),
                  display_name(aside_), second.what());
    }
    throw;
  }
}

void Renames::move(const std::string& from, const std::string& to) {
  if (announce_) announce_(from, to);
  tried_.emplace_back(from, to);
  storage_.rename(from, to);
}

void Renames::set_aside(const std::string& uri) {
  if (!std::exchange(has_aside_, true)) storage_.make_folders(aside_);
  move(uri, child_uri(aside_, fmt::format("{}-{}", tried_.size(), base_name(uri).substr(0, 200))));
}

void Renames::replace(const std::string& from, const std::string& to) {
  set_aside(to);
  move(from, to);
}

void Renames::undo() {
  for (auto rename = tried_.rbegin(); rename != tried_.rend(); ++rename) {
    // The last may have been made though it failed, if only a server's answer was lost.
    if (rename != tried_.rbegin() || !storage_.status(rename->first))
      storage_.rename(rename->second, rename->first);
  }
  if (has_aside_) storage_.remove(aside_, false);
}

}  // namespace pipes
