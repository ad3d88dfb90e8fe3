#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <string_view>

#include "hadoop/SerialUtils.hh"
#include "hadoop/StringUtils.hh"

namespace HadoopUtils {
namespace {

[[noreturn, gnu::cold, gnu::noinline]] void refuse(const std::string& text, const char* wanted) {
  constexpr size_t kShownBytes = 100;
  throw Error("expected " + std::string(wanted) + ", got \"" + quoteString(text.substr(0, kShownBytes), "") +
              (text.size() > kShownBytes ? "...\"" : "\""));
}

std::array<bool, 256> set_of(std::string_view characters) {
  std::array<bool, 256> set{};
  for (const unsigned char character : characters) set[character] = true;
  return set;
}

// Apache's toInt detects no overflow: it keeps the low bits of what strtol gives, and so does this.
[[gnu::noinline]] int32_t to_int_slowly(const std::string& text) {
  char* end = nullptr;
  const long long value = std::strtoll(text.c_str(), &end, 10);
  if (text.empty() || end != text.c_str() + text.size()) refuse(text, "an integer");
  return static_cast<int32_t>(value);
}

}  // namespace

std::string toString(int32_t value) {
  char digits[12];
  return {digits, std::to_chars(digits, std::end(digits), value).ptr};
}

int32_t toInt(const std::string& text) {
  if (text.size() == 1 && text[0] >= '0' && text[0] <= '9') return text[0] - '0';  // Most are "1".
  const bool negative = text[0] == '-';
  const size_t first = negative ? 1 : 0;
  if (text.size() == first || text.size() > 10) return to_int_slowly(text);
  uint32_t value = 0;
  for (size_t i = first; i < text.size(); ++i) {
    const auto digit = static_cast<uint32_t>(text[i] - '0');
    if (digit > 9) return to_int_slowly(text);
    value = 10 * value + digit;
  }
  return static_cast<int32_t>(negative ? -value : value);
}

float toFloat(const std::string& text) {
  char* end = nullptr;
  const float value = std::strtof(text.c_str(), &end);
  if (text.empty() || end != text.c_str() + text.size()) refuse(text, "a number");
  return value;
}

bool toBool(const std::string& text) {
  if (text != "true" && text != "false") refuse(text, "true or false");
  return text == "true";
}

uint64_t getCurrentMillis() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

std::vector<std::string> splitString(const std::string& text, const char* separator) {
  const std::array<bool, 256> separates = set_of(separator);
  constexpr size_t kBlockBytes = 512;
  std::vector<std::string> pieces;

  // Where pieces start and end, in turn. They are found with no branch, as none could be predicted.
  const char* edges[kBlockBytes + 3];
  size_t count = 0;
  bool was_separator = true;
  for (const char *at = text.data(), *const end = at + text.size(); at != end;) {
    for (const char* const stop = at + std::min<size_t>(end - at, kBlockBytes); at != stop; ++at) {
      const bool is_separator = separates[static_cast<unsigned char>(*at)];
      edges[count] = at;
      count += static_cast<size_t>(is_separator != was_separator);
      was_separator = is_separator;
    }
    if (at == end && !was_separator) edges[count++] = end;
    if (pieces.empty()) pieces.reserve(count / 2);
    for (size_t i = 0; i + 1 < count; i += 2) pieces.emplace_back(edges[i], edges[i + 1]);
    if (count % 2 != 0) edges[0] = edges[count - 1];
    count %= 2;
  }
  return pieces;
}

std::string quoteString(const std::string& text, const char* deliminators) {
  const std::array<bool, 256> listed = set_of(deliminators);
  std::string quoted;
  for (const unsigned char byte : text) {
    if (byte >= ' ' && byte <= '~' && byte != '\\' && !listed[byte]) {
      quoted += static_cast<char>(byte);
      continue;
    }
    quoted += '\\';
    switch (byte) {
      case '\\': quoted += '\\'; break;
      case '\t': quoted += 't'; break;
      case '\n': quoted += 'n'; break;
      case ' ': quoted += 's'; break;
      default: quoted += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    }
  }
  return quoted;
}

std::string unquoteString(const std::string& text) {
  std::string bytes;
  for (const char *at = text.c_str(), *const end = at + text.size(); at != end;) {
    if (*at++ != '\\') {
      bytes += at[-1];
    } else if (const size_t letter = std::string_view("\\tns").find(*at); letter != std::string_view::npos) {
      bytes += "\\\t\n "[letter];
      ++at;
    } else {
      unsigned char byte = 0;
      if (end - at < 2 || std::from_chars(at, at + 2, byte, 16).ptr != at + 2)
        refuse(text, R"(only the escapes \\, \t, \n, \s and two hex digits)");
      bytes += static_cast<char>(byte);
      at += 2;
    }
  }
  return bytes;
}

}  // namespace HadoopUtils
