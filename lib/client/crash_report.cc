#include "crash_report.h"

#include <execinfo.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "wire/crash_lines.h"

namespace pipes::client {
namespace {

constexpr size_t kHandlerStackBytes = size_t{256} << 10;

// A crash on another thread than the task's is no record's.
thread_local const RecordScope* volatile open_scope = nullptr;

// One line of stderr, made with no allocation.
class ReportLine {
 public:
  ReportLine& operator<<(std::string_view text) {
    size_ += text.copy(bytes_.data() + size_, bytes_.size() - 1 - size_);
    return *this;
  }

  ReportLine& number(uint64_t value, int base) {
    std::array<char, 20> digits{};
    const char* const end = std::to_chars(digits.begin(), digits.end(), value, base).ptr;
    return *this << std::string_view(digits.data(), end - digits.data());
  }

  ReportLine& quote(std::string_view text) {
    constexpr size_t kShownBytes = 120;
    *this << "\"";
    for (const char& c : text.substr(0, kShownBytes)) {
      const auto byte = static_cast<uint8_t>(c);
      if (c == '"' || c == '\\') *this << "\\";
      if (byte >= ' ' && byte < 0x7f) {
        *this << std::string_view(&c, 1);
      } else if (c == '\t') {
        *this << "\\t";
      } else {
        (*this << (byte < 16 ? "\\x0" : "\\x")).number(byte, 16);
      }
    }
    return *this << (text.size() > kShownBytes ? "\"..." : "\"");
  }

  void print() {
    bytes_[size_] = '\n';
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, bytes_.data(), size_ + 1);
  }

 private:
  std::array<char, 2048> bytes_{};
  size_t size_ = 0;
};

void print_open_record() {
  const RecordScope* const scope = open_scope;
  if (scope == nullptr) return;
  ReportLine line;
  line << kRecordPrefix << scope->step << " of the key ";
  if (scope->key_class != nullptr && scope->key_class->ends_with(".LongWritable") &&
      scope->key->size() == 8) {
    uint64_t offset = 0;
    for (const char byte : *scope->key) offset = offset << 8 | static_cast<uint8_t>(byte);
    const bool is_negative = offset >> 63 != 0;
    (line << (is_negative ? "-" : "")).number(is_negative ? -offset : offset, 10);
  } else {
    line.quote(*scope->key);
  }
  if (scope->value != nullptr) (line << " and the value ").quote(*scope->value);
  line.print();
}

int print_frame_if_within(dl_phdr_info* object, size_t, void* frame) {
  const uintptr_t address = *static_cast<uintptr_t*>(frame) - object->dlpi_addr;
  const auto holds_it = [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_memsz;
  };
  if (std::ranges::none_of(std::span(object->dlpi_phdr, object->dlpi_phnum), holds_it)) return 0;
  std::array<char, 1024> own_path{};
  const bool is_program = *object->dlpi_name == '\0' && readlink("/proc/self/exe", own_path.data(), 1023) > 0;
  ReportLine line;
  (line << kFramePrefix << (is_program ? own_path.data() : object->dlpi_name) << "+0x").number(address, 16);
  line.print();
  return 1;
}

void report_crash(int signal) {
  constexpr int kOwnFrames = 2;  // This one, and the kernel's return from it.
  print_open_record();           // First, since walking a damaged stack may fail.
  std::array<void*, 32> frames{};
  const int count = backtrace(frames.data(), frames.size());
  for (int i = kOwnFrames; i < count; ++i) {
    // A caller's address is the one after its call.
    uintptr_t address = reinterpret_cast<uintptr_t>(frames[i]) - (i > kOwnFrames ? 1 : 0);
    dl_iterate_phdr(print_frame_if_within, &address);
  }
  // A later handler of the program's may have passed the signal on to this one.
  std::signal(signal, SIG_DFL);
  raise(signal);
}

bool is_handled_by(int signal, void (*handler)(int)) {
  struct sigaction action {};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == handler;
}

bool is_switched_on() {
  const char* const choice = std::getenv("HADOOP_PIPES_CRASH_REPORT");
  return choice == nullptr || std::string_view(choice) != "0";
}

}  // namespace

void RecordScope::enter() {
  outer = open_scope;
  open_scope = this;
}

void RecordScope::leave() const { open_scope = outer; }

CrashReport::CrashReport() : is_on_(is_switched_on()) {
  if (!is_on_) return;
  void* frame = nullptr;
  backtrace(&frame, 1);  // Its first call allocates, which the handler must not.
  if (stack_t stack{}; sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_DISABLE) != 0) {
    stack_.reset(new char[kHandlerStackBytes]);
    stack = {.ss_sp = stack_.get(), .ss_flags = 0, .ss_size = kHandlerStackBytes};
    sigaltstack(&stack, nullptr);
  }
  struct sigaction action {};
  action.sa_handler = report_crash;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
    if (is_handled_by(signal, SIG_DFL) && sigaction(signal, &action, nullptr) == 0)
      signals_.push_back(signal);
  }
}

CrashReport::~CrashReport() {
  open_scope = nullptr;
  for (const int signal : signals_) {
    if (is_handled_by(signal, report_crash)) std::signal(signal, SIG_DFL);
  }
  if (stack_t stack{}; stack_ && sigaltstack(nullptr, &stack) == 0 && stack.ss_sp == stack_.get()) {
    stack.ss_flags = SS_DISABLE;
    sigaltstack(&stack, nullptr);
  }
}

void CrashReport::print_record() const {
  if (is_on_) print_open_record();
}

}  // namespace pipes::client
