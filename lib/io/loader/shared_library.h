#pragma once

#include <string>

namespace pipes {

// A library that is too slow to load into every run of every tool. It is never unloaded.
class SharedLibrary {
 public:
  // Throws PermanentError that names `soname` and what it is needed for, such as "-archives".
  SharedLibrary(const std::string& soname, const std::string& purpose);

  template <typename Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  void* address_of(const char* name) const;

  void* handle_;
};

// Declares a member that is called as the library's function of the same name. Use it in a struct whose
// first member is `SharedLibrary library`.
#define PIPES_IMPORT(function) \
  decltype(::function)* const function = library.find<decltype(::function)>(#function)

}  // namespace pipes
