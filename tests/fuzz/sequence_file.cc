// Any bytes are a SequenceFile or a PermanentError.
#include "format/sequence_file.h"

#include "base/error.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  pipes::StringSource source({reinterpret_cast<const char*>(data), size});
  try {
    const auto records = pipes::read_sequence_file(source, "input");
    std::string text;
    for (pipes::Batch batch; !(batch = records->read()).empty(); text.clear()) {
      for (const pipes::Record& record : batch.records) {
        pipes::append_text(text, records->schema().key, record.key);
        pipes::append_text(text, records->schema().value, record.value);
      }
    }
  } catch (const pipes::PermanentError&) {
    return 0;
  }
  return 0;
}
