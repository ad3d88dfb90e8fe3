#include "recording/conversation.h"

#include "base/error.h"
#include "base/text.h"
#include "os/process.h"

namespace pipes {
namespace {

// The same bytes are cut at the same places, however they were chunked.
constexpr size_t kDataBytes = 64;

}  // namespace

std::string_view WireEvent::direction_name() const {
  constexpr std::string_view kNames[] = {"down", "up", "stderr"};
  return kind == kEnd ? "end" : kNames[static_cast<int>(channel)];
}

std::string_view WireEvent::type_name() const {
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
  streams_[0].unit = streams_[1].unit = WireEvent::kMessage;
  if (header.protocol == Protocol::kPipes) return;
  facts_.settings = header.settings;
  const StreamKeys& pipes = facts_.role == Role::kMapper ? keys.stream_map : keys.stream_reduce;
  set_framing(streams_[0], pipes.input);
  set_framing(streams_[1], pipes.output);
}

void Conversation::set_framing(Stream& of, const FramingKeys& pipe) const {
  const std::string framing = to_lower(facts_.setting(pipe.framing));
  of.unit = framing == "rawbytes" || framing == "typedbytes" ? WireEvent::kPair : WireEvent::kLine;
  if (framing == "typedbytes") of.pairs = PairCutter(Type::kTypedBytes);
}

const WireEvent* Conversation::next() {
  while (!is_read_) {
    if (cut_unit()) return &event_;
    is_read_ = !read_chunk();
  }
  if (event_.kind == WireEvent::kEnd) return nullptr;
  if (!is_damaged_ && cut_leftover()) return &event_;
  event_ = {.kind = WireEvent::kEnd, .time_us = recording_->end_time_us};
  return recording_->end ? &event_ : nullptr;
}

// A function of its own: GCC 12 drops the first value of an optional that a call within `try` assigns to.
std::optional<DumpChunk> Conversation::read_or_note_fault() {
  try {
    return recording_->read();
  } catch (const Error& error) {
    is_damaged_ = dynamic_cast<const DumpDamage*>(&error) != nullptr;
    if (is_damaged_ || !fault_) fault_ = error.what();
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
  if (stream().unit == WireEvent::kMessage) return cut_message();
  if (stream().unit == WireEvent::kPair) return cut_pair();
  if (stream().unit == WireEvent::kData)
    return rest.size() >= kDataBytes && take(WireEvent::kData, kDataBytes);

  const size_t end = rest.find('\n', stream().needed - 1);
  if (end != std::string_view::npos) return take(WireEvent::kLine, end + 1);
  if (rest.size() > kMaxRecordBytes) return take(WireEvent::kData, rest.size());
  stream().needed = rest.size() + 1;
  return false;
}

bool Conversation::cut_message() {
  const Direction direction = event_.channel == Channel::kDown ? Direction::kDown : Direction::kUp;
  const Parsed parsed = parse_message(direction, stream().rest(), event_.message);
  if (parsed.status == Parsed::kWhole) {
    facts_.see(event_.message);
    return take(WireEvent::kMessage, parsed.size);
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
  try {
    Record pair;
    const size_t size = stream().pairs.cut(stream().rest(), pair);
    event_.pair_type = stream().pairs.type();
    event_.message = {.bytes = {pair.key, pair.value}};
    return size > 0 && take(WireEvent::kPair, size);
  } catch (const PermanentError& error) {
    note_fault(fmt::format("a bad pair: {}", error.what()));
    stream().unit = WireEvent::kData;
    return cut_unit();
  }
}

// Half a message is how a task that died looks in a whole dump. Anywhere else, the file is cut.
bool Conversation::cut_leftover() {
  for (const Channel channel : {Channel::kDown, Channel::kUp, Channel::kStderr}) {
    event_.channel = channel;
    const std::string_view rest = stream().rest();
    if (rest.empty()) continue;
    if (recording_->end || stream().unit != WireEvent::kMessage) return take(WireEvent::kData, rest.size());

    std::string_view name = "a message";
    for (const MessageType& type : message_types()) {
      if (static_cast<char>(type.code) == rest[0]) name = type.name;
    }
    note_fault(fmt::format("cut short inside {}, after {} of its {} or more bytes", name, rest.size(),
                           stream().needed));
  }
  return false;
}

bool Conversation::take(WireEvent::Kind kind, size_t size) {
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
  const bool is_excused = to_lower(trim(facts_.setting(keys.non_zero_exit_is_failure))) == "false";
  return end && end->failure.empty() && (is_excused || (!end->signal && end->exit_code.value_or(0) == 0));
}

void Conversation::show_then_throw_any_fault(const std::function<void()>& show) {
  try {
    show();
  } catch (const OutputClosed&) {
    throw_any_fault();
    throw;
  }
  throw_any_fault();
}

bool Conversation::finish_and_find_damage() {
  while (recording_->is_dump && !is_read_) is_read_ = !read_or_note_fault();
  return is_damaged_;
}

void Conversation::throw_any_fault() const {
  if (fault_) throw PermanentError("{}", *fault_);
}

bool is_plain_words(std::string_view line, const DumpHeader& header) {
  return !trim(line).empty() && (header.protocol == Protocol::kPipes ||
                                 !line.starts_with(recorded_setting(header.settings, keys.reporter_prefix)));
}

CounterTotals::CounterTotals(const DumpHeader& header)
    : ReportParser(recorded_setting(header.settings, keys.reporter_prefix)),
      is_streaming_(header.protocol == Protocol::kStreaming),
      is_heard_(!is_streaming_ || header.role != Role::kReducer) {}

bool CounterTotals::see(const WireEvent& event) {
  const Message& message = event.message;
  if (event.is(Code::kRegisterCounter)) {
    names_by_id_[message.numbers[0]] = {std::string(message.bytes[0]), std::string(message.bytes[1])};
    sums_.add({message.bytes[0], message.bytes[1]}, 0);
  } else if (event.is(Code::kIncrementCounter)) {
    const auto found = names_by_id_.find(message.numbers[0]);
    if (found == names_by_id_.end()) return false;
    sums_.add({found->second.first, found->second.second}, message.numbers[1]);
  } else if (is_streaming_ && event.channel == Channel::kStderr) {
    take(event.bytes);
    if (event.kind == WireEvent::kData) take({});  // The last line, which has no end.
  }
  is_heard_ = is_heard_ || (event.channel == Channel::kDown && event.kind != WireEvent::kEnd);
  return true;
}

}  // namespace pipes
