// A recording cut into what was said: Pipes messages, or the lines or pairs of a Streaming command.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "base/counters.h"
#include "host/binary_framing.h"
#include "host/reporter.h"
#include "recording/recording.h"
#include "recording/task_facts.h"
#include "wire/message.h"

namespace pipes {

struct WireEvent {
  enum Kind {
    kMessage,
    kLine,  // Of stderr, or of a Streaming command's stdin or stdout.
    kPair,  // Of rawbytes or typedbytes. Its key and value are in message.bytes.
    kData,  // What is none of those, as when it was left unfinished.
    kEnd,   // How the program ended, which is in Recording::end. It has no channel, offset or bytes.
  };

  bool is(Code code) const { return kind == kMessage && message.code == code; }
  std::string_view text() const { return bytes.substr(0, bytes.size() - (kind == kLine ? 1 : 0)); }

  // "down", "up", "stderr" or "end".
  std::string_view direction_name() const;
  // The message's name, or "LINE", "PAIR", "DATA" or "END".
  std::string_view type_name() const;

  Kind kind = kData;
  Channel channel = Channel::kDown;
  int64_t time_us = 0;  // When its last byte was recorded.
  uint64_t offset = 0;  // Within its channel.
  std::string_view bytes;
  Message message;
  Type pair_type = Type::kBytes;  // kTypedBytes for typedbytes.
};

// "byte 70 of the downlink".
std::string describe_place(Channel channel, uint64_t offset);

// "exited with code 3", "was killed by SIGSEGV", or "ended" if the dump does not say.
std::string describe_end(const DumpEnd& end);

// It holds no more than the longest message or line.
class Conversation {
 public:
  explicit Conversation(std::unique_ptr<Recording> recording);

  // Null at the end. The event is valid until the next call. Damage is no exception here: see fault().
  const WireEvent* next();

  // The first reason that something could not be read, set as soon as it is met. What else can be read still
  // follows. It names the recording.
  const std::optional<std::string>& fault() const { return fault_; }
  void throw_any_fault() const;

  // A fault that `show` has come to is thrown even if its reader has gone.
  void show_then_throw_any_fault(const std::function<void()>& show);

  // Passes over what is left of a dump, and returns whether it is damaged anywhere. If so, fault() says that
  // and nothing else, since no program may be judged by such a dump.
  bool finish_and_find_damage();

  // For Streaming, once next() has given null.
  bool has_command_succeeded() const;

  const Recording& recording() const { return *recording_; }

  // What the messages so far have told.
  const TaskFacts& facts() const { return facts_; }

 private:
  struct Stream {
    std::string_view rest() const { return std::string_view(bytes).substr(taken); }

    WireEvent::Kind unit = WireEvent::kLine;
    std::string bytes;
    size_t taken = 0;
    size_t needed = 1;  // rest() holds no whole unit while it is shorter.
    uint64_t offset = 0;
    bool is_lost = false;
    PairCutter pairs{Type::kBytes};
  };

  void set_framing(Stream& of, const FramingKeys& pipe) const;
  Stream& stream() { return streams_[static_cast<int>(event_.channel)]; }
  std::optional<DumpChunk> read_or_note_fault();
  bool read_chunk();
  bool cut_unit();
  bool cut_message();
  bool cut_pair();
  bool cut_leftover();
  bool take(WireEvent::Kind kind, size_t size);
  void note_fault(std::string_view what);

  std::unique_ptr<Recording> recording_;
  Stream streams_[3];
  WireEvent event_;
  TaskFacts facts_;
  bool is_read_ = false;
  bool is_damaged_ = false;
  std::optional<std::string> fault_;
};

// Whether a line of stderr is the program's own words: not blank, and no report of a Streaming command's.
bool is_plain_words(std::string_view line, const DumpHeader& header);

// Adds up a task's counters as its job did: from its messages, or from a Streaming command's reports.
class CounterTotals final : ReportParser {
 public:
  explicit CounterTotals(const DumpHeader& header);

  // False if `event` increments an id that was never registered.
  bool see(const WireEvent& event);

  Counters totals() const { return is_heard_ ? sums_ : Counters(); }

 private:
  void on_counter(CounterName counter, int64_t amount) override { sums_.add(counter, amount); }

  const bool is_streaming_;
  bool is_heard_;  // Hadoop's PipeReducer listens to its command only once it has a record for it.
  Counters sums_;
  std::unordered_map<int64_t, std::pair<std::string, std::string>> names_by_id_;
};

}  // namespace pipes
