// A sort key is the code of each range in turn. No code is a prefix of another, so the first range that
// differs decides, and inverting a code's bits reverses its order. Codes are short because the sorter looks
// at a sort key's first bytes before it looks at the rest.
//
//   missing   00
//   text      its bytes, with 02 put before each 00, 01 and 02; then 01
//   number    80+n, then n bytes of twice the whole part, plus 1 if a fraction follows
//             or past 18 digits: 89, their count in 4 bytes, the digits, then 01 before a fraction, else 00
//   fraction  its digits without trailing zeros, then 00
//
// A negative number is its magnitude, inverted.
#include <endian.h>

#include "conf/keys.h"
#include "order/key_fields.h"
#include "order/key_order.h"
#include "wire/vint.h"

namespace pipes {
namespace {

constexpr char kMissing = 0;
constexpr char kEndOfText = 1;
constexpr char kEscape = 2;
constexpr uint8_t kZero = 0x80;
constexpr size_t kMaxBinaryDigits = 18;
constexpr size_t kMaxOverheadBytes = 16;  // Of a code, beyond twice its range.

void invert(char* at, const char* end) {
  for (; at < end; ++at) *at = static_cast<char>(~*at);
}

char* put_text(char* out, std::string_view text, bool is_reversed) {
  char* const start = out;
  if (find_between(text, 0, kEscape) == text.size()) [[likely]] {
    out = copy_padded(out, text);
  } else {
    for (const char byte : text) {
      if (static_cast<uint8_t>(byte) <= kEscape) *out++ = kEscape;
      *out++ = byte;
    }
  }
  *out++ = kEndOfText;
  if (is_reversed) invert(start, out);
  return out;
}

// The digits that padded `text` starts with. The range from ':' to '/' wraps round to all other bytes.
std::string_view leading_digits(std::string_view text) { return {text.data(), find_between(text, ':', '/')}; }

// The value of up to eight digits, with no branch.
uint64_t parse_digits(const char* at, size_t count) {
  uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  const size_t half_shift = 32 - 4 * count;
  word = (le64toh(word) & 0x0f0f0f0f0f0f0f0f) << half_shift << half_shift;
  word = (word * (1 + (10 << 8)) >> 8) & 0x00ff00ff00ff00ff;
  word = (word * (1 + (100 << 16)) >> 16) & 0x0000ffff0000ffff;
  return word * (1 + (uint64_t{10000} << 32)) >> 32;
}

char* put_binary(char* out, uint64_t value, bool is_inverted) {
  const uint64_t flip = -static_cast<uint64_t>(is_inverted);
  const size_t size = (static_cast<size_t>(std::bit_width(value)) + 7) / 8;
  const uint64_t bytes = htobe64((value << (-8 * size & 63)) ^ flip);
  *out = static_cast<char>((kZero + size) ^ flip);
  std::memcpy(out + 1, &bytes, sizeof bytes);
  return out + 1 + size;
}

// `rest` is what follows the digits of the whole part.
[[gnu::noinline]] char* put_decimal(char* out, bool is_negative, std::string_view whole,
                                    std::string_view rest, bool is_reversed) {
  while (whole.starts_with('0')) whole.remove_prefix(1);
  std::string_view fraction = rest.starts_with('.') ? leading_digits(rest.substr(1)) : "";
  while (fraction.ends_with('0')) fraction.remove_suffix(1);

  char* const start = out;
  if (whole.size() <= kMaxBinaryDigits) {
    uint64_t value = 0;
    for (const char digit : whole) value = 10 * value + static_cast<uint64_t>(digit - '0');
    out = put_binary(out, 2 * value + (fraction.empty() ? 0 : 1), false);
  } else {
    *out++ = static_cast<char>(kZero + 9);
    out = copy_padded(put_big_endian(out, static_cast<uint32_t>(whole.size())), whole);
    *out++ = fraction.empty() ? 0 : 1;
  }
  if (!fraction.empty()) {
    out = copy_padded(out, fraction);
    *out++ = 0;
  }
  if (is_reversed != (is_negative && !(whole.empty() && fraction.empty()))) invert(start, out);
  return out;
}

char* put_number(char* out, std::string_view text, bool is_reversed) {
  // Signs are often random, so they get no branch.
  const bool is_negative = static_cast<int>(*text.data() == '-') & static_cast<int>(!text.empty());
  text.remove_prefix(is_negative);
  const std::string_view whole = leading_digits(text);
  text.remove_prefix(whole.size());
  if (whole.size() > 16 || text.starts_with('.'))
    return put_decimal(out, is_negative, whole, text, is_reversed);

  const size_t low_digits = std::min<size_t>(whole.size(), 8);
  const size_t high_digits = whole.size() - low_digits;
  const uint64_t value = parse_digits(whole.data(), high_digits) * 100000000 +
                         parse_digits(whole.data() + high_digits, low_digits);
  return put_binary(out, 2 * value, is_reversed != (is_negative & (value != 0)));
}

class KeyFieldOrder final : public KeyOrder {
 public:
  KeyFieldOrder(const Configuration& conf, Type type)
      : type_(type),
        options_(conf.get(keys.comparator_options)),
        separator_(conf.get(keys.key_field_separator)),
        ranges_(parse_key_ranges(conf, keys.comparator_options)) {}

  void append_sort_key(std::string_view key, Buffer& out) const override {
    if (type_ != Type::kText) [[unlikely]]
      key = as_if_text(key);
    KeyFields fields(key, separator_);
    for (const KeyRange& range : ranges_) {
      char* at = out.room(2 * key.size() + kMaxOverheadBytes);
      if (const std::optional<std::string_view> bytes = fields.find(range)) {
        at = range.is_numeric ? put_number(at, *bytes, range.is_reversed)
                              : put_text(at, *bytes, range.is_reversed);
      } else {
        *at++ = range.is_reversed ? ~kMissing : kMissing;
      }
      out.end_at(at);
    }
  }

  Configuration::Entries settings() const override {
    return {{std::string(keys.comparator.name), std::string(kKeyFieldComparator)},
            {std::string(keys.comparator_options.name), options_},
            {std::string(keys.key_field_separator.name), separator_}};
  }

 private:
  // KeyFieldBasedComparator takes every serialized key for a Text, and skips what would be its length.
  [[gnu::noinline]] std::string_view as_if_text(std::string_view key) const {
    thread_local std::string serialized;
    serialized.clear();
    append_serialized(serialized, type_, key);
    const size_t size = serialized.size();
    serialized.append(kPaddingBytes, '\0');
    return std::string_view(serialized.data(), size).substr(std::min(size, vint_size_from(serialized[0])));
  }

  const Type type_;
  const std::string options_;
  const std::string separator_;
  const std::vector<KeyRange> ranges_;
};

}  // namespace

std::unique_ptr<KeyOrder> make_key_field_order(const Configuration& conf, Type type) {
  if (type == Type::kText && !conf.has(keys.comparator_options)) return make_natural_order(type);
  return std::make_unique<KeyFieldOrder>(conf, type);
}

}  // namespace pipes
