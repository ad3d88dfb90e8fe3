#include "spread/input_variables.h"

#include <algorithm>
#include <cstring>
#include <deque>

#include "base/text.h"
#include "conf/keys.h"
#include "ship/program_scan.h"

namespace pipes {
namespace {

// What is larger is data, or a whole runtime.
constexpr size_t kMostBytesOfFile = size_t{16} << 20;
constexpr size_t kMostFiles = 2000;
constexpr size_t kMostBytes = size_t{128} << 20;

class VariableFinder {
 public:
  // Each old name is the end of the new one.
  VariableFinder() {
    for (const std::string_view key : {keys.input_file.name, keys.input_start.name, keys.input_length.name}) {
      for (const std::string_view name : old_names_of(key)) {
        names_.emplace_back(name);
        std::ranges::replace(names_.emplace_back(name), '.', '_');
      }
    }
  }

  const std::string* in_text(std::string_view text) const {
    const auto found = std::ranges::find_if(names_, [&](const std::string& name) {
      return memmem(text.data(), text.size(), name.data(), name.size()) != nullptr;
    });
    return found == names_.end() ? nullptr : &*found;
  }

  const std::string* in_file(const std::string& path) {
    constexpr size_t kOverlapBytes = 64;
    File file = File::open(path);
    InputBuffer window(file);
    while (bytes_read_ < kMostBytes && window.position() < kMostBytesOfFile && window.fill()) {
      if (const std::string* const name = in_text(window.view())) return name;
      bytes_read_ += window.take(window.view().size() - std::min(window.view().size(), kOverlapBytes)).size();
    }
    return nullptr;
  }

 private:
  std::vector<std::string> names_;
  size_t bytes_read_ = 0;
};

}  // namespace

std::optional<std::string> find_input_variable(const Job& job) {
  VariableFinder finder;
  const Program& mapper = job.programs[0];
  for (const std::string& word : mapper.words) {
    if (const std::string* const name = finder.in_text(word)) return "its command names " + *name;
  }
  ProgramScan scan(job.context, job.settings);
  scan.add_program(mapper);
  std::deque<SideFile> files;
  for (const auto& [name, path] : scan.files()) {
    if (!path.starts_with("/usr/bin/")) files.push_back({name, path});
  }
  files.insert(files.end(), job.context.links.begin(), job.context.links.end());
  for (size_t i = 0; i < std::min(files.size(), kMostFiles); ++i) {
    const SideFile& file = files[i];
    if (is_folder(file.path)) {
      for (const std::string& name : list_folder(file.path))
        files.push_back({file.name + "/" + name, file.path + "/" + name});
    } else if (is_regular_file(file.path)) {
      if (const std::string* const name = finder.in_file(file.path))
        return fmt::format("{} names {}", printable(file.name), *name);
    }
  }
  return std::nullopt;
}

}  // namespace pipes
