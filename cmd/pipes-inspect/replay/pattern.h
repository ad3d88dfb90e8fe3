#pragma once

#include <regex.h>

#include <string>
#include <string_view>

#include "base/error.h"
#include "base/text.h"

namespace pipes {

// An extended regular expression, as grep -E takes it, over any bytes.
class Pattern {
 public:
  // Throws UsageError.
  explicit Pattern(const std::string& text) {
    const int code = regcomp(&compiled_, text.c_str(), REG_EXTENDED | REG_NOSUB | REG_NEWLINE);
    if (code == 0) return;
    char reason[100];
    regerror(code, &compiled_, reason, sizeof reason);
    throw UsageError("{} is not a regular expression: {}", shell_quote(text), reason);
  }

  Pattern(const Pattern&) = delete;
  ~Pattern() { regfree(&compiled_); }

  bool is_in(std::string_view bytes) const {
    const std::string text(bytes);  // The range lets it hold NULs; the copy gives it the final one.
    regmatch_t range{0, static_cast<regoff_t>(text.size())};
    return regexec(&compiled_, text.c_str(), 1, &range, REG_STARTEND) == 0;
  }

 private:
  regex_t compiled_{};
};

}  // namespace pipes
