// Any bytes are a stream, or a run, or a PermanentError.
//
// A fuzzer cannot guess checksums, so the input is read twice: as it is, and with its frames sealed again.
#include "base/error.h"
#include "record/stream.h"

namespace {

std::string sealed(std::string bytes) {
  constexpr size_t kHeadBytes = 17;
  for (size_t at = 8; at + kHeadBytes <= bytes.size();) {
    const size_t size =
        std::min<size_t>(pipes::get_big_endian<uint32_t>(&bytes[at + 5]), bytes.size() - at - kHeadBytes);
    pipes::put_big_endian(&bytes[at + 5], static_cast<uint32_t>(size));
    const uint64_t seed = pipes::checksum({&bytes[at], 9});
    pipes::put_big_endian(&bytes[at + 9], pipes::checksum({&bytes[at + kHeadBytes], size}, seed));
    at += kHeadBytes + size;
  }
  return bytes;
}

void read(std::string_view bytes) {
  pipes::StringSource source(bytes);
  pipes::InputBuffer input(source);
  pipes::StreamReader reader(input, "input");
  int batches_left = 20;  // A few bytes may stand for any number of copies.
  std::string text;
  try {
    while (reader.next_segment()) {
      for (pipes::Batch batch; !(batch = reader.read()).empty(); text.clear()) {
        if (--batches_left == 0) return;
        for (const pipes::Record& record : batch.records) {
          pipes::append_text(text, reader.schema().key, record.key);
          pipes::append_text(text, reader.schema().value, record.value);
        }
      }
    }
  } catch (const pipes::PermanentError&) {
    return;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  read(bytes);
  read(sealed(bytes));
  return 0;
}
