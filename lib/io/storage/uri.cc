#include "storage/uri.h"

#include <algorithm>

#include "base/text.h"

namespace pipes {

Uri Uri::parse(std::string_view text) {
  const size_t colon = text.find(":/");
  const std::string scheme = to_lower(text.substr(0, colon));
  if (colon == std::string_view::npos || colon == 0 ||
      scheme.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+-.") != std::string::npos) {
    return {.path = std::string(text)};
  }
  text.remove_prefix(colon + 1);
  if (!text.starts_with("//")) return {scheme, "", std::string(text)};
  const size_t slash = std::min(text.find('/', 2), text.size());
  return {scheme, std::string(text.substr(2, slash - 2)),
          std::string(slash == text.size() ? "/" : text.substr(slash))};
}

std::string Uri::text() const {
  return scheme + (scheme == "file" && authority.empty() ? ":" : "://") + authority + path;
}

std::string child_uri(std::string_view folder, std::string_view name) {
  return std::string(folder).append(folder.ends_with('/') ? "" : "/").append(name);
}

std::string display_name(std::string_view uri) {
  return printable(uri.substr(uri.starts_with("file:") ? 5 : 0));
}

}  // namespace pipes
