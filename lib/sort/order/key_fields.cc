#include "order/key_fields.h"

#include <charconv>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"

namespace pipes {
namespace {

bool take_byte(std::string_view& rest, char byte) {
  if (!rest.starts_with(byte)) return false;
  rest.remove_prefix(1);
  return true;
}

bool take_number(std::string_view& rest, uint32_t& number) {
  const auto [stop, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
  rest.remove_prefix(static_cast<size_t>(stop - rest.data()));
  return error == std::errc();
}

// F[.C][nr]
bool take_position(std::string_view& rest, uint32_t& field, uint32_t& byte, KeyRange& range) {
  if (!take_number(rest, field) || (take_byte(rest, '.') && !take_number(rest, byte))) return false;
  for (; rest.starts_with('n') || rest.starts_with('r'); rest.remove_prefix(1)) {
    (rest[0] == 'n' ? range.is_numeric : range.is_reversed) = true;
  }
  return true;
}

std::optional<KeyRange> parse_range(std::string_view spec) {
  KeyRange range;
  if (!take_position(spec, range.first_field, range.first_byte, range)) return std::nullopt;
  if (take_byte(spec, ',') && !take_position(spec, range.last_field, range.last_byte, range))
    return std::nullopt;
  if (!spec.empty() || range.first_byte == 0) return std::nullopt;
  range.first_field = std::max(range.first_field, 1U);  // KeyFieldHelper takes field 0 for the first.
  return range;
}

}  // namespace

std::vector<KeyRange> parse_key_ranges(const Configuration& conf, const TextKey& key) {
  const std::string options = conf.get(key);
  std::string_view rest = options;
  std::vector<KeyRange> ranges;
  KeyRange whole_key;
  for (std::string_view word; !(word = take_word(rest)).empty();) {
    if (word == "-n" || word == "-r" || word == "-nr") {
      whole_key.is_numeric |= word != "-r";
      whole_key.is_reversed |= word != "-n";
    } else if (word.starts_with("-k") && (word != "-k" || !trim(rest).empty())) {
      const std::string_view spec = word == "-k" ? take_word(rest) : word.substr(2);
      const std::optional<KeyRange> range = parse_range(spec);
      if (!range) throw UsageError("{}: expected -kF[.C][nr][,F[.C][nr]], got -k{}", key.name, excerpt(spec));
      ranges.push_back(*range);
    } else {
      warn(key.name, fmt::format("{}: like Hadoop, ignoring '{}'; the options are -n, -r, -nr and -k",
                                 key.name, excerpt(word)));
    }
  }
  if (ranges.empty()) return {whole_key};
  for (KeyRange& range : ranges) {
    if (range.is_numeric || range.is_reversed) continue;
    range.is_numeric = whole_key.is_numeric;
    range.is_reversed = whole_key.is_reversed;
  }
  return ranges;
}

}  // namespace pipes
