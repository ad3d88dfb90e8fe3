#include "host/source_lines.h"

#include <cxxabi.h>
#include <elfutils/libdwfl.h>

#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "loader/shared_library.h"
#include "os/file.h"

namespace pipes {
namespace {

struct LibDw {
  SharedLibrary library{"libdw.so.1", "source lines"};
  PIPES_IMPORT(dwfl_begin);
  PIPES_IMPORT(dwfl_end);
  PIPES_IMPORT(dwfl_report_elf);
  PIPES_IMPORT(dwfl_report_end);
  PIPES_IMPORT(dwfl_module_getsrc);
  PIPES_IMPORT(dwfl_module_addrname);
  PIPES_IMPORT(dwfl_lineinfo);
};

const LibDw* load_libdw() {
  try {
    static const LibDw instance;
    return &instance;
  } catch (const PermanentError&) {
    return nullptr;  // The failure is reported all the same.
  }
}

// libdw's own search for a separate file may ask a server.
int find_no_debug_file(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word,
                       char**) {
  return -1;
}

std::string demangle(const char* symbol) {
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  return name && std::string_view(symbol).starts_with("_Z") ? name.get() : symbol;
}

}  // namespace

std::optional<std::string> source_line_of(const std::string& path, uint64_t address) {
  const LibDw* const lib = load_libdw();
  if (lib == nullptr || !is_visible_file(path)) return std::nullopt;
  const Dwfl_Callbacks callbacks{.find_debuginfo = find_no_debug_file};
  const std::unique_ptr<Dwfl, void (*)(Dwfl*)> session(lib->dwfl_begin(&callbacks), lib->dwfl_end);
  Dwfl_Module* const elf = lib->dwfl_report_elf(session.get(), path.c_str(), path.c_str(), -1, 0, true);
  if (elf == nullptr || lib->dwfl_report_end(session.get(), nullptr, nullptr) != 0) return std::nullopt;
  int number = 0;
  const char* const file =
      lib->dwfl_lineinfo(lib->dwfl_module_getsrc(elf, address), nullptr, &number, nullptr, nullptr, nullptr);
  if (file == nullptr || std::string_view(file).starts_with("/usr/include/")) return std::nullopt;
  const char* const symbol = lib->dwfl_module_addrname(elf, address);
  return fmt::format("{} ({}:{})", symbol == nullptr ? "?" : excerpt(demangle(symbol), 120), file, number);
}

}  // namespace pipes
