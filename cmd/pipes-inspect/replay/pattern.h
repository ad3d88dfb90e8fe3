#pragma once

#include <regex.h>

#include <string>
#include <string_view>

namespace pipes {

// An extended regular expression, as grep -E takes it, over any bytes.
class Pattern {
 public:
  // Throws UsageError.
  explicit Pattern(const std::string& text);
  Pattern(const Pattern&) = delete;
  ~Pattern() { regfree(&compiled_); }

  bool is_in(std::string_view bytes) const;

 private:
  regex_t compiled_{};
};

}  // namespace pipes
