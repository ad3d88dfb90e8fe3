#include "replay/tap_recorder.h"

#include <unistd.h>

#include "base/error.h"
#include "base/log.h"

namespace pipes {
namespace {

constexpr int64_t kMaxHeldUs = 1'000'000;
constexpr size_t kMaxHeldBytes = size_t{16} << 20;

}  // namespace

TapRecorder::TapRecorder(std::string path, const std::vector<std::string>& command)
    : path_(std::move(path)),
      header_{
          .command = command,
          .started_ms = std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1)} {}

int64_t TapRecorder::now_us() const {
  return (std::chrono::steady_clock::now() - started_) / std::chrono::microseconds(1);
}

template <typename Write>
void TapRecorder::try_to(Write write) {
  try {
    write();
  } catch (const Error& error) {
    writer_.reset();
    warn("tap", fmt::format("{}; the task goes on unrecorded", error.what()));
  }
}

void TapRecorder::record(Channel channel, std::string_view bytes) {
  if (writer_) try_to([&] { writer_->record(channel, bytes, now_us()); });
  if (is_open_) return;
  held_.push_back({channel, now_us(), std::string(bytes)});
  held_bytes_ += bytes.size();
  if (channel == Channel::kDown) read_opening(bytes);
  if (facts_.role || held_bytes_ > kMaxHeldBytes) open();
}

void TapRecorder::read_opening(std::string_view more) {
  unparsed_ += more;
  Message message;
  for (Parsed parsed; !facts_.role; unparsed_.erase(0, parsed.size)) {
    parsed = parse_any_message(Direction::kDown, unparsed_, message);
    if (parsed.status != Parsed::kWhole) return;
    facts_.see(message);
  }
}

void TapRecorder::open_if_overdue() {
  if (!is_open_ && now_us() > kMaxHeldUs) open();
}

void TapRecorder::open() {
  is_open_ = true;
  header_.role = facts_.role.value_or(Role::kMapper);
  header_.attempt = facts_.setting(keys.attempt_id);
  if (is_folder(path_)) {
    const bool is_file_name =
        header_.attempt.starts_with("attempt_") && header_.attempt.find('/') == std::string::npos;
    path_ += is_file_name ? fmt::format("/{}.dump", header_.attempt)
                          : fmt::format("/tap-{}-{}.dump", header_.started_ms, getpid());
  }
  try_to([&] {
    writer_ = std::make_unique<DumpWriter>(path_, header_);
    for (const HeldChunk& chunk : held_) writer_->record(chunk.channel, chunk.bytes, chunk.time_us);
  });
  held_.clear();
}

void TapRecorder::end(const DumpEnd& how) {
  if (!is_open_) open();
  if (writer_) try_to([&] { writer_->end(how, now_us()); });
}

}  // namespace pipes
