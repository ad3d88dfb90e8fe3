#include "ship/program_scan.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "conf/keys.h"

namespace pipes {
namespace {

constexpr uint64_t kMaxScriptBytes = 1 << 20;

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

std::vector<std::string_view> words_in(std::string_view text) {
  std::vector<std::string_view> words;
  for (const char* at = text.begin(); (at = std::find_if(at, text.end(), is_in_word)) != text.end();) {
    const char* const end = std::find_if_not(at, text.end(), is_in_word);
    words.emplace_back(std::exchange(at, end), end);
  }
  return words;
}

// The argument itself, and its pieces as a shell's script or as --flag=VALUE. What follows a > is written.
std::vector<std::string> paths_read_in(const std::string& argument) {
  constexpr std::string_view kMarks = " \t\n|&;<>()'\"`=:,";
  std::vector<std::string> paths = {argument};
  for (size_t at = 0; (at = argument.find_first_not_of(kMarks, at)) != std::string::npos;) {
    const size_t before = at == 0 ? std::string::npos : argument.find_last_not_of(" '\"", at - 1);
    const size_t end = std::min(argument.find_first_of(kMarks, at), argument.size());
    if (before == std::string::npos || argument[before] != '>')
      paths.push_back(argument.substr(at, end - at));
    at = end;
  }
  return paths;
}

// Where a path leads from an attempt's folder. Empty if that has no such link.
std::string as_seen_by_task(const std::string& path, const JobContext& context) {
  if (path.starts_with('/')) return path;
  const std::string folded = absolute_path("/" + path).substr(1);
  const std::string first = folded.substr(0, folded.find('/'));
  const auto link = std::ranges::find(context.links, first, &SideFile::name);
  return link == context.links.end() ? "" : link->path + folded.substr(first.size());
}

bool is_python_package(const std::string& path) { return is_visible_file(path + "/__init__.py"); }

// Empty for a binary, and for a file too large to be a script.
std::string script_in(const std::string& path) {
  if (!is_visible_file(path) || access(path.c_str(), R_OK) != 0) return "";
  const File file = File::open(path);
  std::string text(file.size() <= kMaxScriptBytes ? file.size() : 0, '\0');
  text.resize(file.read_at(0, text.data(), text.size()));
  return text.find('\0') == std::string::npos ? text : "";
}

}  // namespace

bool names_file(std::string_view text, std::string_view name) {
  const auto is_in_name = [&](size_t at) {
    return at < text.size() && (is_in_word(text[at]) || text[at] == '.' || text[at] == '-');
  };
  for (size_t at = 0; (at = text.find(name, at)) != std::string_view::npos; ++at) {
    if ((at == 0 || !is_in_name(at - 1)) && !is_in_name(at + name.size())) return true;
  }
  return false;
}

void ProgramScan::add_program(const Program& program) {
  add_file(program.words[0], program.file);
  std::vector<std::string> names = names_in(program);
  std::set<std::string> folders;  // The command may change to any of them.
  for (const std::string& name : names) {
    const std::string path = as_seen_by_task(name, context_);
    if (!path.empty() && is_visible(path) && is_folder(path)) folders.insert(path);
  }
  if (std::ranges::count(names, "import") + std::ranges::count(names, "-m") > 0) {
    for (std::string module : std::vector(names)) {
      std::ranges::replace(module, '.', '/');
      names.insert(names.end(), {module + ".py", module + "/__init__.py", module + "/__main__.py"});
    }
  }
  names.emplace_back("__main__.py");
  for (const std::string& name : names) {
    const auto add = [&](const std::string& its_name, const std::string& path) {
      if (!path.empty() && is_visible_file(path)) add_file(its_name, path);
    };
    add(name, as_seen_by_task(name, context_));
    for (const std::string& folder : folders) add(name, fmt::format("{}/{}", folder, name));
  }
}

// Each word that may be a path, also where it is joined to a flag, as in -f/path.
std::vector<std::string> ProgramScan::names_in(const Program& program) const {
  std::vector<std::string> names;
  for (const std::string& argument : program.words) {
    for (const std::string& word : paths_read_in(argument)) {
      names.push_back(expand(word));
      if (word.size() > 2 && word[0] == '-' && word[1] != '-') names.push_back(expand(word.substr(2)));
    }
  }
  std::erase(names, "");
  return names;
}

// As a shell would take ~/, $NAME and ${NAME}.
std::string ProgramScan::expand(std::string_view word) const {
  const std::string text =
      word.starts_with("~/") ? fmt::format("$HOME{}", word.substr(1)) : std::string(word);
  const std::vector<std::string_view> pieces = split(text, "$");
  std::string expanded(pieces[0]);
  for (std::string_view piece : std::span(pieces).subspan(1)) {
    const bool has_braces = piece.starts_with('{');
    piece.remove_prefix(has_braces);
    const std::string name(piece.begin(), std::ranges::find_if_not(piece, is_in_word));
    piece.remove_prefix(std::min(name.size() + has_braces, piece.size()));
    const char* const inherited = std::getenv(name.c_str());
    std::string value = name == "PWD" ? "." : inherited == nullptr ? "" : inherited;
    for (const auto& [key, given] : conf_.entries()) {
      if (keys.command_env.covers(key) && keys.command_env.rest_of(key) == name) value = given;
    }
    expanded.append(value).append(piece);
  }
  return expanded;
}

void ProgramScan::add_words(std::string_view text) {
  for (const std::string_view word : words_in(text)) words_.emplace(word);
}

// Python seeks modules beside the file that a link leads to.
void ProgramScan::add_file(const std::string& name, const std::string& path) {
  files_.emplace(name, path);
  read_scripts(path, parent_path(real_path(path).value_or(path)));
}

void ProgramScan::read_scripts(const std::string& path, const std::string& module_folder) {
  if (!read_paths_.insert(real_path(path).value_or(path)).second) return;
  if (!is_folder(path)) {
    const std::string script = script_in(path);
    add_words(script);
    return add_imports(script, module_folder);
  }
  for (const std::string& name : list_folder(path)) {
    const std::string inner = fmt::format("{}/{}", path, name);
    if (name.ends_with(".py") || is_python_package(inner)) read_scripts(inner, module_folder);
  }
}

void ProgramScan::add_imports(std::string_view script, const std::string& module_folder) {
  for (const std::string_view line : split(script, "\n")) {
    const std::vector<std::string_view> words = words_in(line.substr(0, line.find('#')));
    if (std::ranges::count(words, "import") > 0) add_modules(words, module_folder, "");
  }
}

// Any word of a line that imports may be a module, or a plain folder that holds one of the later words.
void ProgramScan::add_modules(std::span<const std::string_view> words, const std::string& module_folder,
                              const std::string& inner_folder) {
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string name = inner_folder + std::string(words[i]);
    const std::string package = fmt::format("{}/{}", module_folder, name);
    const std::string suffix = is_python_package(package) ? "" : ".py";
    if (is_visible(package + suffix)) {
      files_.emplace(name + suffix, package + suffix);
      read_scripts(package + suffix, module_folder);
    } else if (is_visible(package) && is_folder(package)) {
      add_modules(words.subspan(i + 1), module_folder, name + "/");
    }
  }
}

}  // namespace pipes
