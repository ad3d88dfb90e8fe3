// To each codec, any bytes are a stream or a PermanentError.
#include "base/error.h"
#include "format/codec.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr int kMaxReads = 256;  // A few bytes can stand for gigabytes.
  for (const std::string_view name : pipes::codec_class_names()) {
    pipes::StringSource source({reinterpret_cast<const char*>(data), size});
    const auto plain = pipes::decompress(source, pipes::codec_named(name));
    char piece[4096];
    try {
      for (int reads = 0; reads < kMaxReads && plain->read(piece, sizeof piece) > 0;) ++reads;
    } catch (const pipes::PermanentError&) {
      continue;
    }
  }
  return 0;
}
