// Any bytes are a recording or an Error, for each verb that reads one. What redact writes can be read again.
#include <sys/mman.h>

#include "base/error.h"
#include "replay/script.h"
#include "report/report.h"

namespace {

using namespace pipes;

struct MemoryFile {
  Fd fd{memfd_create("fuzz", 0)};
  std::string path = fmt::format("/proc/self/fd/{}", fd.get());
};

bool succeeds(const std::function<void()>& verb) {
  try {
    verb();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const MemoryFile input;
  static const MemoryFile redacted;
  write_file(input.path, {reinterpret_cast<const char*>(data), size});
  const auto open = [] { return open_recording({input.path}); };
  if (!succeeds(open)) return 0;

  StringSink sink;
  succeeds([&] { decode({input.path}, {.settings = true}, sink); });
  if (sink.bytes.find('\x1b') != std::string::npos) std::abort();
  succeeds([&] { decode({input.path}, {.json = true, .times = true}, sink); });

  Conversation to_check(open());
  find_fault(to_check, "secret");
  for (const auto report : {stats_text, stats_json}) {
    Conversation to_count(open());
    report(to_count, 3);
  }
  succeeds([&] {
    if (first_difference(open(), open())) std::abort();
  });
  succeeds([&] {
    const Script script(open(), {.is_indexed = true});
    if (script.record_count > 2) copy_bytes(*script.open({{0, 1}, {2, script.record_count}}), sink);
  });

  Conversation to_redact(open());
  if (succeeds([&] { redact(to_redact, redacted.path, size % 2 == 0); })) decode({redacted.path}, {}, sink);
  return 0;
}
