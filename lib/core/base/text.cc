#include "base/text.h"

#include <fmt/format.h>

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <numeric>

#include "base/utf8.h"

namespace pipes {
namespace {

// Insertions, deletions, replacements and swaps of neighbours, ignoring case.
size_t edit_distance(std::string_view left, std::string_view right) {
  const std::string a = to_lower(left);
  const std::string b = to_lower(right);
  std::vector<size_t> older(b.size() + 1), above(b.size() + 1), row(b.size() + 1);
  std::iota(above.begin(), above.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
    older.swap(above);
    above.swap(row);
  }
  return above[b.size()];
}

bool is_control(char32_t code) { return code < 0x20 || (code >= 0x7f && code < 0xa0); }

}  // namespace

std::string_view trim(std::string_view text) {
  const auto blank = [](char c) { return static_cast<unsigned char>(c) <= ' '; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> pieces;
  for (size_t at; !separator.empty() && (at = text.find(separator)) != std::string_view::npos;) {
    pieces.push_back(text.substr(0, at));
    text.remove_prefix(at + separator.size());
  }
  pieces.push_back(text);
  return pieces;
}

std::string_view take_word(std::string_view& rest) {
  const auto blank = [](char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == '\f'; };
  const auto* const start = std::ranges::find_if_not(rest, blank);
  const auto* const end = std::find_if(start, rest.end(), blank);
  rest = {end, rest.end()};
  return {start, end};
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  return fmt::format("{}", fmt::join(pieces, separator));
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::optional<int64_t> parse_integer(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  int64_t value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<double> parse_double(std::string_view text) {
  std::string number(trim(text));
  const std::string_view bare = std::string_view(number).substr(number.find_first_of("+-") == 0 ? 1 : 0);
  if (bare != "NaN" && bare != "Infinity") {
    const bool is_hex = bare.find_first_of("xX") != std::string_view::npos;
    if (bare.find_first_of("0123456789.") != 0) return std::nullopt;
    if (is_hex && bare.find_first_of("pP") == std::string_view::npos) return std::nullopt;
    if (std::string_view("fFdD").find(number.back()) != std::string_view::npos) number.pop_back();
  }
  char* stop = nullptr;
  const double value = std::strtod(number.c_str(), &stop);  // Unlike from_chars, it overflows as Java does.
  if (stop != number.data() + number.size()) return std::nullopt;
  return value;
}

std::optional<std::string> nearest(std::string_view name, const std::vector<std::string_view>& candidates) {
  std::optional<std::string> best;
  size_t bound = std::clamp<size_t>(name.size() / 3, 1, 3) + 1;
  for (const std::string_view candidate : candidates) {
    if (std::max(name.size(), candidate.size()) - std::min(name.size(), candidate.size()) >= bound) continue;
    if (const size_t distance = edit_distance(name, candidate); distance < bound) {
      bound = distance;
      best = candidate;
    }
  }
  return best;
}

std::string printable(std::string_view bytes, std::string_view keep) {
  std::string text;
  while (!bytes.empty()) {
    const Utf8Character next = decode_utf8(bytes);
    const std::string_view piece = bytes.substr(0, next.size);
    bytes.remove_prefix(next.size);
    if (next.valid && (!is_control(next.code) || keep.find(piece) != std::string_view::npos)) {
      text += piece;
    } else if (const size_t named = std::string_view("\t\n\r").find(piece); named != std::string_view::npos) {
      text += '\\';
      text += "tnr"[named];
    } else {
      for (const char c : piece) text += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    }
  }
  return text;
}

std::string excerpt(std::string_view bytes, size_t max_bytes) {
  if (bytes.size() <= max_bytes) return printable(bytes);
  size_t size = 0;
  while (size < max_bytes) size += decode_utf8(bytes.substr(size)).size;
  return printable(bytes.substr(0, size)) + "...";
}

std::string shell_quote(std::string_view word) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string_view::npos) return std::string(word);
  const bool needs_escapes = printable(word) != word;
  std::string quoted;
  for (const char c : word) {
    if (needs_escapes && (c == '\'' || c == '\\')) quoted += '\\';
    quoted += c == '\'' && !needs_escapes ? std::string_view("'\\''") : std::string_view(&c, 1);
  }
  return fmt::format("{}'{}'", needs_escapes ? "$" : "", printable(quoted));
}

std::string shell_command(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  quoted.reserve(words.size());
  for (const std::string& word : words) quoted.push_back(shell_quote(word));
  return join(quoted, " ");
}

std::string describe_duration(int64_t ms) {
  const int64_t seconds = ms / 1000;
  if (seconds < 60) return fmt::format("{:.{}f} s", static_cast<double>(ms) / 1000, seconds < 10 ? 3 : 1);
  if (seconds < 3600) return fmt::format("{} min {:02} s", seconds / 60, seconds % 60);
  return fmt::format("{} h {:02} min", seconds / 3600, seconds / 60 % 60);
}

std::string count_of(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace pipes
