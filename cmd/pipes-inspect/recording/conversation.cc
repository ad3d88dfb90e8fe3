#include "recording/conversation.h"

#include "base/error.h"
#include "base/text.h"
#include "os/process.h"

namespace pipes {
namespace {

// The same bytes are cut at the same places, however they were chunked.
constexpr size_t kDataBytes = 64;

constexpr size_t kRawLengthBytes = 4;

}  // namespace

std::string_view Event::direction_name() const {
  constexpr std::string_view kNames[] = {"down", "up", "stderr"};
  return kind == kEnd ? "end" : kNames[static_cast<int>(channel)];
}

std::string_view Event::type_name() const {
  constexpr std::string_view kNames[] = {"", "LINE", "PAIR", "DATA", "END"};
  return kind == kMessage ? type_of(message.code).name : kNames[kind];
}

std::string describe_place(Channel channel, uint64_t offset) {
  constexpr std::string_view kNames[] = {"the downlink", "the uplink", "stderr"};
  return fmt::format("byte {} of {}", offset, kNames[static_cast<int>(channel)]);
}

std::string describe_end(const DumpEnd& end) {
  if (!end.signal && !end.exit_code) return "ended";
  return describe(ExitStatus{.code = end.exit_code.value_or(0), .signal = end.signal.value_or(0)});
}

Conversation::Conversation(std::unique_ptr<Recording> recording) : recording_(std::move(recording)) {
  const DumpHeader& header = recording_->header;
  if (recording_->is_dump) facts_.role = header.role;
  streams_[0].unit = streams_[1].unit = Event::kMessage;
  if (header.protocol == Protocol::kPipes) return;
  facts_.settings.insert(header.settings.begin(), header.settings.end());
  set_framing(streams_[0], "input");
  set_framing(streams_[1], "output");
}

void Conversation::set_framing(Stream& of, std::string_view pipe) const {
  const std::string framing = to_lower(
      facts_.setting(fmt::format("stream.{}.{}", facts_.role == Role::kMapper ? "map" : "reduce", pipe)));
  of.unit = framing == "rawbytes" || framing == "typedbytes" ? Event::kPair : Event::kLine;
  if (framing == "typedbytes") of.type = Type::kTypedBytes;
}

const Event* Conversation::next() {
  while (!is_read_) {
    if (cut_unit()) return &event_;
    is_read_ = !read_chunk();
  }
  if (event_.kind == Event::kEnd) return nullptr;
  if (cut_leftover()) return &event_;
  event_ = {.kind = Event::kEnd, .time_us = recording_->end_time_us};
  return recording_->end ? &event_ : nullptr;
}

// A function of its own: GCC 12 drops the first value of an optional that a call within `try` assigns to.
std::optional<DumpChunk> Conversation::read_or_note_fault() {
  try {
    return recording_->read();
  } catch (const OutputClosed&) {
    throw;
  } catch (const Error& error) {
    if (!fault_) fault_ = error.what();
    return std::nullopt;
  }
}

bool Conversation::read_chunk() {
  const std::optional<DumpChunk> chunk = read_or_note_fault();
  if (!chunk) return false;
  event_.channel = chunk->channel;
  event_.time_us = chunk->time_us;
  stream().bytes.erase(0, std::exchange(stream().taken, 0));
  if (!stream().is_lost) stream().bytes += chunk->bytes;
  return true;
}

bool Conversation::cut_unit() {
  const std::string_view rest = stream().rest();
  if (rest.size() < stream().needed) return false;
  if (stream().unit == Event::kMessage) return cut_message();
  if (stream().unit == Event::kPair) return cut_pair();
  if (stream().unit == Event::kData) return rest.size() >= kDataBytes && take(Event::kData, kDataBytes);

  const size_t end = rest.find('\n', stream().needed - 1);
  if (end != std::string_view::npos) return take(Event::kLine, end + 1);
  if (rest.size() > kMaxRecordBytes) return take(Event::kData, rest.size());
  stream().needed = rest.size() + 1;
  return false;
}

bool Conversation::cut_message() {
  const Direction direction = event_.channel == Channel::kDown ? Direction::kDown : Direction::kUp;
  const Parsed parsed = parse_message(direction, stream().rest(), event_.message);
  if (parsed.status == Parsed::kWhole) {
    facts_.see(event_.message);
    return take(Event::kMessage, parsed.size);
  }
  if (parsed.status == Parsed::kNeedsMore) {
    stream().needed = parsed.size;
    return false;
  }
  note_fault(describe_malformed(direction, stream().rest()) +
             "; this message or the one before it was written wrongly, as when two threads write at once");
  stream().is_lost = true;
  stream().taken = stream().bytes.size();
  return false;
}

bool Conversation::cut_pair() {
  Stream& pairs = stream();
  size_t value_size = 0;
  try {
    if (pairs.key_size == 0) pairs.key_size = measure(pairs.rest());
    if (pairs.key_size > 0) value_size = measure(pairs.rest().substr(pairs.key_size));
  } catch (const PermanentError& error) {
    note_fault(fmt::format("a bad pair: {}", error.what()));
    pairs.unit = Event::kData;
    return cut_unit();
  }
  if (value_size == 0) return false;
  const size_t key_size = std::exchange(pairs.key_size, 0);
  const size_t head = pairs.type == Type::kBytes ? kRawLengthBytes : 0;
  event_.pair_type = pairs.type;
  event_.message.bytes[0] = pairs.rest().substr(head, key_size - head);
  event_.message.bytes[1] = pairs.rest().substr(key_size + head, value_size - head);
  return take(Event::kPair, key_size + value_size);
}

// The size of the key or value that `bytes` start with, or 0 if it has not all come.
size_t Conversation::measure(std::string_view bytes) {
  if (stream().type == Type::kTypedBytes) return stream().meter.measure(bytes).value_or(0);
  if (bytes.size() < kRawLengthBytes) return 0;
  const size_t length = get_big_endian<uint32_t>(bytes.data());
  if (length > kMaxRecordBytes) throw PermanentError("its length, {}, is past the limit", length);
  return bytes.size() - kRawLengthBytes < length ? 0 : kRawLengthBytes + length;
}

// Half a message is how a task that died looks in a whole dump. Anywhere else, the file is cut.
bool Conversation::cut_leftover() {
  for (const Channel channel : {Channel::kDown, Channel::kUp, Channel::kStderr}) {
    event_.channel = channel;
    const std::string_view rest = stream().rest();
    if (rest.empty()) continue;
    if (recording_->end || stream().unit != Event::kMessage) return take(Event::kData, rest.size());

    std::string_view name = "a message";
    for (const MessageType& type : message_types()) {
      if (static_cast<char>(type.code) == rest[0]) name = type.name;
    }
    note_fault(fmt::format("cut short inside {}, after {} of its {} or more bytes", name, rest.size(),
                           stream().needed));
  }
  return false;
}

bool Conversation::take(Event::Kind kind, size_t size) {
  event_.kind = kind;
  event_.offset = stream().offset;
  event_.bytes = stream().rest().substr(0, size);
  stream().taken += size;
  stream().offset += size;
  stream().needed = 1;
  return true;
}

void Conversation::note_fault(std::string_view what) {
  if (fault_) return;
  fault_ = fmt::format("{}: {}: {}", recording_->name, describe_place(event_.channel, stream().offset), what);
}

bool Conversation::has_command_succeeded() const {
  const std::optional<DumpEnd>& end = recording_->end;
  const bool is_excused = to_lower(trim(facts_.setting("stream.non.zero.exit.is.failure"))) == "false";
  return end && end->failure.empty() && (is_excused || (!end->signal && end->exit_code.value_or(0) == 0));
}

void Conversation::throw_any_fault() const {
  if (fault_) throw PermanentError("{}", *fault_);
}

}  // namespace pipes
