// What can be told, from the text of commands and scripts, of what a program depends on.
#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>

#include "conf/configuration.h"
#include "ship/program.h"

namespace pipes {

// Whether `text` has the file's name, other than as a part of a longer name.
bool names_file(std::string_view text, std::string_view name);

class ProgramScan {
 public:
  // Both must outlive it.
  ProgramScan(const JobContext& context, const Configuration& conf) : context_(context), conf_(conf) {}

  // Takes in the files that the command names, the Python modules that it and they import from beside them,
  // and the words of all that are scripts.
  void add_program(const Program& program);

  void add_words(std::string_view text);

  // Paths, by the names that commands and imports give them.
  const std::set<std::pair<std::string, std::string>>& files() const { return files_; }

  // A word is a run of letters, digits and underscores, as the name of a variable is.
  bool has_word(std::string_view word) const { return words_.contains(word); }

 private:
  std::string expand(std::string_view word) const;
  std::vector<std::string> names_in(const Program& program) const;
  void add_file(const std::string& name, const std::string& path);
  void read_scripts(const std::string& path, const std::string& module_folder);
  void add_imports(std::string_view script, const std::string& module_folder);
  void add_modules(std::span<const std::string_view> words, const std::string& module_folder,
                   const std::string& inner_folder);

  const JobContext& context_;
  const Configuration& conf_;
  std::set<std::pair<std::string, std::string>> files_;
  std::set<std::string> read_paths_;
  std::set<std::string, std::less<>> words_;
};

}  // namespace pipes
