#include "loader/shared_library.h"

#include <dlfcn.h>

#include "base/error.h"

namespace pipes {

SharedLibrary::SharedLibrary(const std::string& soname, const std::string& purpose)
    : handle_(dlopen(soname.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw PermanentError("{} needs the library {}: {}", purpose, soname, dlerror());
}

void* SharedLibrary::address_of(const char* name) const {
  void* const address = dlsym(handle_, name);
  if (address == nullptr) throw PermanentError("a library is too old: {}", dlerror());
  return address;
}

}  // namespace pipes
