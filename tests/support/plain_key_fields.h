// Key fields as Hadoop's rules word them, slowly and with nothing from lib/: the yardstick of the fast code.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "support/support.h"

namespace pipes::test {

struct PlainRange {
  size_t field = 1, byte = 1, end_field = 0, end_byte = 0;
  bool numeric = false, reversed = false;
};

struct PlainKeyFields {
  std::string separator;
  std::string options;
  std::vector<PlainRange> ranges;

  explicit PlainKeyFields(Random& random) : separator(random() % 4 == 0 ? ",," : ",") {
    const char* const letters[] = {"", "n", "r", "nr"};
    const size_t bare = random() % 4;
    if (bare != 0) options = std::string("-") + letters[bare];
    for (size_t count = random() % 3 + (bare == 0 ? 1 : 0); count > 0; --count) {
      PlainRange range{1 + random() % 3};
      options += (random() % 2 == 0 ? " -k" : " -k ") + std::to_string(range.field);
      if (random() % 3 == 0) options += "." + std::to_string(range.byte = 1 + random() % 4);
      const size_t own = random() % 4;
      const bool letters_first = random() % 2 == 0;
      if (letters_first) options += letters[own];
      if (random() % 4 != 0) {
        options += "," + std::to_string(range.end_field = range.field + random() % 2);
        if (random() % 3 == 0) options += "." + std::to_string(range.end_byte = random() % 5);
      }
      if (!letters_first) options += letters[own];
      range.numeric = (own != 0 ? own : bare) % 2 == 1;
      range.reversed = (own != 0 ? own : bare) >= 2;
      ranges.push_back(range);
    }
    if (ranges.empty()) ranges.push_back({.numeric = bare % 2 == 1, .reversed = bare >= 2});
  }

  // Short and long fields, of few letters so that they often tie.
  std::string random_key(Random& random) const {
    const std::string_view alphabets[] = {"-01.", "0019", "0", "9", "a,", {"\0\1\2\3\xff", 5}};
    std::string key;
    for (size_t fields = random() % 5; fields > 0; --fields) {
      if (random() % 3 == 0) key += '-';
      for (size_t pieces = 1 + random() % 2; pieces > 0; --pieces) {
        key += random_text(random, random() % 3 == 0 ? 40 : 4, alphabets[random() % std::size(alphabets)]);
      }
      if (fields > 1) key += separator;
    }
    return key;
  }

  std::optional<std::string> pick(const std::string& key, const PlainRange& range) const {
    std::vector<size_t> starts = {0};
    for (size_t at; (at = key.find(separator, starts.back())) != std::string::npos;) {
      starts.push_back(at + separator.size());
    }
    if (range.field > starts.size()) return std::nullopt;
    const size_t start = starts[range.field - 1] + range.byte - 1;
    if (start >= key.size()) return std::nullopt;
    size_t end = key.size();
    if (range.end_field != 0 && range.end_field <= starts.size() && range.end_byte != 0) {
      end = starts[range.end_field - 1] + range.end_byte;
    } else if (range.end_field != 0 && range.end_field < starts.size()) {
      end = starts[range.end_field] - separator.size();
    }
    return end > start ? key.substr(start, end - start) : "";
  }

  // -1, 0 or 1.
  int compare(const std::string& left, const std::string& right) const {
    for (const PlainRange& range : ranges) {
      const std::optional<std::string> a = pick(left, range), b = pick(right, range);
      const int order = a && b && range.numeric ? compare_numbers(*a, *b) : order_of(a, b);
      if (order != 0) return range.reversed ? -order : order;
    }
    return 0;
  }

  template <typename Value>
  static int order_of(const Value& a, const Value& b) {
    return a < b ? -1 : b < a ? 1 : 0;
  }

  // The sign, and the digits with 400 on each side of the point.
  static std::pair<int, std::string> read_number(std::string text) {
    const bool negative = text.starts_with('-');
    if (negative) text.erase(0, 1);
    const auto digits_of = [](const std::string& rest) {
      return rest.substr(0, rest.find_first_not_of("0123456789"));
    };
    const std::string whole = digits_of(text);
    std::string digits = std::string(400 - whole.size(), '0') + whole;
    if (text[whole.size()] == '.') digits += digits_of(text.substr(whole.size() + 1));
    digits.resize(800, '0');
    return {digits == std::string(800, '0') ? 0 : negative ? -1 : 1, digits};
  }

  static int compare_numbers(const std::string& left, const std::string& right) {
    const auto [left_sign, left_digits] = read_number(left);
    const auto [right_sign, right_digits] = read_number(right);
    return left_sign != right_sign ? order_of(left_sign, right_sign)
                                   : left_sign * order_of(left_digits, right_digits);
  }
};

}  // namespace pipes::test
