// What can be told, from the text of commands and scripts, of what a program depends on.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "ship/program.h"

namespace pipes {

// Whether `text` has the file's name, other than as a part of a longer name.
bool names_file(std::string_view text, std::string_view name);

class ProgramScan {
 public:
  // Takes in the files that the command names, the Python modules that they import from beside them, and the
  // words of all that are scripts.
  void add_program(const Program& program, const JobContext& context);

  void add_words(std::string_view text);

  // Paths, by the names that commands and imports give them.
  const std::set<std::pair<std::string, std::string>>& files() const { return files_; }

  // A word is a run of letters, digits and underscores, as the name of a variable is.
  bool has_word(std::string_view word) const { return words_.contains(word); }

 private:
  void add_file(const std::string& name, const std::string& path);
  void read_scripts(const std::string& path, const std::string& module_folder);
  void add_imports(std::string_view script, const std::string& module_folder);

  std::set<std::pair<std::string, std::string>> files_;
  std::set<std::string> read_paths_;
  std::set<std::string, std::less<>> words_;
};

}  // namespace pipes
