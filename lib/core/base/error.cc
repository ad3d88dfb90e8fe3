#include "base/error.h"

#include <system_error>

namespace pipes {

std::string describe_errno(int code) { return std::generic_category().message(code); }

}  // namespace pipes
