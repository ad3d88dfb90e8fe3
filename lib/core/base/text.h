// Small operations on byte strings. None depends on the locale.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pipes {

// Without the spaces and control characters at both ends, as Java's String.trim.
std::string_view trim(std::string_view text);

// Keeps empty pieces, so there is always at least one.
std::vector<std::string_view> split(std::string_view text, std::string_view separator);

// Takes the next word off `rest`, as Java's StringTokenizer cuts them; it is empty at the end.
std::string_view take_word(std::string_view& rest);

std::string join(const std::vector<std::string>& pieces, std::string_view separator);

// Changes ASCII letters only.
std::string to_lower(std::string_view text);

// A whole 64-bit decimal with an optional sign and no blanks, as Java's Long.parseLong takes.
std::optional<int64_t> parse_integer(std::string_view text);

// A number as Java's Double.parseDouble takes it: blanks around it, a sign and a final f or d are allowed.
std::optional<double> parse_double(std::string_view text);

// The candidate that `name` is most likely a misspelling of, if any is close.
std::optional<std::string> nearest(std::string_view name, const std::vector<std::string_view>& candidates);

// Safe to show on a terminal: control characters (but those in `keep`) and broken UTF-8 become escapes.
std::string printable(std::string_view bytes, std::string_view keep = "");

// printable(), cut to about `max_bytes` with "..." after it.
std::string excerpt(std::string_view bytes, size_t max_bytes = 200);

// One word of a bash command that stands for exactly `word`. It holds no control character.
std::string shell_quote(std::string_view word);

// Each word quoted, with spaces between.
std::string shell_command(const std::vector<std::string>& words);

// "0.042 s", "12.3 s", "5 min 03 s", "2 h 05 min".
std::string describe_duration(int64_t ms);

// "1 record", "2 records".
std::string count_of(uint64_t count, std::string_view noun);

}  // namespace pipes
