// Typed bytes are refused or spelt, and measure the same however they arrive.
#include "record/typed_bytes.h"

#include <cstdlib>

#include "base/error.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  std::optional<size_t> whole;
  try {
    whole = pipes::TypedBytesMeter().measure(bytes);
  } catch (const pipes::Error&) {
    return 0;
  }

  pipes::TypedBytesMeter meter;
  std::optional<size_t> pieced;
  for (size_t arrived = 0; !pieced && arrived <= size; ++arrived)
    pieced = meter.measure(bytes.substr(0, arrived));
  if (pieced != whole) std::abort();

  std::string text;
  if (whole) pipes::append_typed_bytes_text(text, bytes.substr(0, *whole));
  return 0;
}
