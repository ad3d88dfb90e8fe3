#include "base/utf8.h"

namespace pipes {

Utf8Character decode_utf8(std::string_view bytes) {
  const auto malformed = [](size_t size) { return Utf8Character{0xfffd, size, false}; };
  const auto lead = static_cast<unsigned char>(bytes[0]);
  if (lead < 0x80) return {lead, 1, true};
  if (lead < 0xc2 || lead > 0xf4) return malformed(1);

  const size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  unsigned low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  unsigned high = lead == 0xf4 ? 0x8f : 0xbf;
  char32_t code = lead & (0xff >> (size + 1));
  for (size_t i = 1; i < size; ++i) {
    const unsigned next = i < bytes.size() ? static_cast<unsigned char>(bytes[i]) : 0;
    if (next < low || next > high) return malformed(i);
    code = code << 6 | (next & 0x3f);
    low = 0x80;
    high = 0xbf;
  }
  // Unlike most decoders, Java's replaces an encoded surrogate as a whole.
  if (code >= 0xd800 && code < 0xe000) return malformed(size);
  return {code, size, true};
}

bool is_utf8(std::string_view bytes) {
  while (!bytes.empty()) {
    const Utf8Character next = decode_utf8(bytes);
    if (!next.valid) return false;
    bytes.remove_prefix(next.size);
  }
  return true;
}

std::string repair_utf8(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const Utf8Character next = decode_utf8(bytes);
    text += next.valid ? bytes.substr(0, next.size) : "\xef\xbf\xbd";
    bytes.remove_prefix(next.size);
  }
  return text;
}

std::u16string to_utf16(std::string_view bytes) {
  std::u16string units;
  while (!bytes.empty()) {
    const Utf8Character next = decode_utf8(bytes);
    if (next.code < 0x10000) {
      units += static_cast<char16_t>(next.code);
    } else {
      units += static_cast<char16_t>(0xd800 + ((next.code - 0x10000) >> 10));
      units += static_cast<char16_t>(0xdc00 + (next.code & 0x3ff));
    }
    bytes.remove_prefix(next.size);
  }
  return units;
}

}  // namespace pipes
