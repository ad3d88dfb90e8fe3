// Bytes in JSON: a plain string when they are valid UTF-8, and {"base64": "..."} otherwise.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <string_view>

namespace pipes {

using Json = nlohmann::ordered_json;

Json bytes_to_json(std::string_view bytes);
std::string bytes_to_json_text(std::string_view bytes);

// Throws Error if `value` has neither form.
std::string bytes_from_json(const Json& value);

// Sees each value inside an object once it is whole, with the keys that lead to it. Returns whether to drop
// it.
using JsonSieve = std::function<bool(std::span<const std::string> path, const Json& value)>;

// Throws Error, naming `what`, unless `text` is one JSON object of modest depth. Its time is linear.
Json parse_json_object(std::string_view text, std::string_view what, const JsonSieve& sieve = {});

}  // namespace pipes
