#include "conf/class_table.h"

#include <optional>
#include <string>

#include "base/error.h"
#include "base/text.h"

namespace pipes {
namespace {

std::string_view without_package(std::string_view name) { return name.substr(name.rfind('.') + 1); }

}  // namespace

std::optional<std::string> nearest_class(std::string_view name, const std::vector<std::string_view>& known) {
  std::vector<std::string_view> short_names;
  short_names.reserve(known.size());
  for (const std::string_view full : known) short_names.push_back(without_package(full));
  const std::optional<std::string> match = nearest(without_package(name), short_names);
  for (const std::string_view full : known) {
    if (without_package(full) == match) return std::string(full);
  }
  return std::nullopt;
}

void refuse_class(std::string_view kind, std::string_view name, const std::vector<std::string_view>& known) {
  const std::optional<std::string> near = nearest_class(name, known);
  throw UsageError(
      "{} class not found: {}. {}Java classes cannot run here, but they do with --runner hadoop or Hadoop's "
      "own `mapred` "
      "command; "
      "pipes-compatibility(7) lists the classes that are built in",
      kind, excerpt(name), near ? fmt::format("Did you mean {}? Other ", *near) : "");
}

}  // namespace pipes
