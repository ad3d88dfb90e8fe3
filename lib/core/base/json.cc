#include "base/json.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"
#include "wire/base64.h"

namespace pipes {
namespace {

// The library's own builder searches an object for each new key, which takes the square of its size.
struct TreeBuilder {
  static constexpr size_t kMaxDepth = 32;
  static constexpr size_t kMaxKeysSearched = 64;  // For a repeated key, whose last value counts.

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(int64_t value) { return add(value); }
  bool number_unsigned(uint64_t value) { return add(value); }
  bool number_float(double value, const std::string&) { return add(value); }
  bool string(std::string& value) { return add(std::move(value)); }
  bool binary(Json::binary_t&) { return false; }
  bool parse_error(size_t, const std::string&, const std::exception&) { return false; }
  bool start_object(size_t) { return start(Json::object()); }
  bool start_array(size_t) { return start(Json::array()); }
  bool end_array() { return end_object(); }

  bool key(std::string& name) {
    path.back() = std::move(name);
    return true;
  }

  bool start(Json empty) {
    if (open.size() > kMaxDepth) throw Error("{} is nested deeper than {} levels", what, kMaxDepth);
    open.push_back(std::move(empty));
    path.emplace_back();
    return true;
  }

  bool end_object() {
    Json whole = std::move(open.back());
    open.pop_back();
    path.pop_back();
    return add(std::move(whole));
  }

  bool add(Json value) {
    if (!open.empty() && sieve && sieve(path, value)) return true;
    Json& parent = open.empty() ? root : open.back();
    if (open.empty()) {
      parent = std::move(value);
    } else if (parent.is_array()) {
      parent.push_back(std::move(value));
    } else if (parent.size() < kMaxKeysSearched) {
      parent[path.back()] = std::move(value);
    } else {
      parent.get_ref<Json::object_t&>().emplace_back(path.back(), std::move(value));
    }
    return true;
  }

  std::string_view what;
  const JsonSieve& sieve;
  Json root;
  std::vector<Json> open;
  std::vector<std::string> path;
};

}  // namespace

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

Json parse_json_object(std::string_view text, std::string_view what, const JsonSieve& sieve) {
  TreeBuilder builder{what, sieve};
  if (!Json::sax_parse(text, &builder) || !builder.root.is_object())
    throw Error("expected {} as a JSON object, got \"{}\"", what, excerpt(text, 60));
  return std::move(builder.root);
}

}  // namespace pipes
