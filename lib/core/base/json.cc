#include "base/json.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"
#include "wire/base64.h"

namespace pipes {

Json bytes_to_json(std::string_view bytes) {
  if (is_utf8(bytes)) return std::string(bytes);
  return {{"base64", to_base64(bytes)}};
}

std::string bytes_to_json_text(std::string_view bytes) { return bytes_to_json(bytes).dump(); }

std::string bytes_from_json(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.contains("base64") && value["base64"].is_string()) {
    if (auto bytes = from_base64(value["base64"].get<std::string>())) return *bytes;
  }
  throw Error(R"(expected a string or {{"base64": "..."}}, got {})", excerpt(value.dump()));
}

Json parse_json_object(std::string_view text, std::string_view what) {
  constexpr int kMaxDepth = 32;
  const auto check_depth = [&](int depth, Json::parse_event_t, const Json&) {
    if (depth > kMaxDepth) throw Error("{} is nested deeper than {} levels", what, kMaxDepth);
    return true;
  };
  Json value = Json::parse(text, check_depth, /*allow_exceptions=*/false);
  if (!value.is_object()) throw Error("expected {} as a JSON object, got \"{}\"", what, excerpt(text, 60));
  return value;
}

}  // namespace pipes
