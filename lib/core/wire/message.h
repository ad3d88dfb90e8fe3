// The messages of the Pipes protocol, in both directions. See pipes-protocol(5).
//
// There is no framing: a message is a code and then its fields, so nothing after a bad one can be read.
// One table, in message.cc, drives the parser, the encoder and the inspector. The messages that carry
// records also have inline paths here.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "wire/vint.h"

namespace pipes {

inline constexpr size_t kMaxMessageBytes = size_t{512} << 20;
inline constexpr const char* kMessageLimit = "the limit is 512 MiB a message";
inline constexpr size_t kMaxConfPairs = size_t{1} << 20;

// How a child finds its parent.
inline constexpr const char* kPortVariable = "mapreduce.pipes.command.port";
inline constexpr const char* kCommandFileVariable = "mapreduce.pipes.commandfile";
inline constexpr const char* kSecretFileVariable = "hadoop.pipes.shared.secret.location";

// Down is from the parent to the child.
enum class Direction { kDown, kUp };

enum class Code : uint8_t {
  // clang-format off
                              // Message::numbers          Message::bytes
  kStart = 0,                 // version
  kSetJobConf = 1,            // count of strings          the strings, still encoded
  kSetInputTypes = 2,         //                           key_class, value_class
  kRunMap = 3,                // reducers, piped_input     split
  kMapItem = 4,               //                           key, value
  kRunReduce = 5,             // partition, piped_output
  kReduceKey = 6,             //                           key
  kReduceValue = 7,           //                           value
  kClose = 8,
  kAbort = 9,
  kAuthenticationReq = 10,    //                           digest, challenge

  kOutput = 50,               //                           key, value
  kPartitionedOutput = 51,    // partition                 key, value
  kStatus = 52,               //                           message
  kProgress = 53,             // (Message::progress)
  kDone = 54,
  kRegisterCounter = 55,      // id                        group, name
  kIncrementCounter = 56,     // id, amount
  kAuthenticationResp = 57,   //                           digest
  // clang-format on
};

// Members that the code does not use are meaningless. The views are into the bytes that were parsed.
struct Message {
  Code code = Code::kStart;
  int64_t numbers[2] = {};
  std::string_view bytes[2] = {};
  float progress = 0;
};

struct Field {
  enum Kind { kVint, kBytes, kFloat, kConf };

  std::string_view name;
  Kind kind;
  int slot;  // Its index in Message::numbers or Message::bytes.
};

struct MessageType {
  Code code;
  std::string_view name;  // "MAP_ITEM"
  std::span<const Field> fields;

  Direction direction() const { return code < Code::kOutput ? Direction::kDown : Direction::kUp; }
};

std::span<const MessageType> message_types();
const MessageType& type_of(Code code);

struct Parsed {
  enum Status { kWhole, kNeedsMore, kMalformed };

  Status status;
  // kWhole: the message's length. kNeedsMore: it is at least this long, which is more than was given.
  // kMalformed: the length that was refused, if that is the fault.
  size_t size;
};

// parse_message() without its inline paths. It may leave `message` half filled.
Parsed parse_any_message(Direction direction, std::string_view input, Message& message);

// Why parse_message() found `input` malformed, such as "a negative length (-1) for the key of OUTPUT".
std::string describe_malformed(Direction direction, std::string_view input);

// Parses the message that `input` starts with. It never allocates.
[[gnu::always_inline]] inline Parsed parse_message(Direction direction, std::string_view input,
                                                   Message& message) {
  const char* at = input.data();
  const char* const end = at + input.size();
  const auto take = [&](std::string_view & bytes) __attribute__((always_inline)) {
    int64_t size;
    // Shorter fields cannot add up to the limit, which is left to the general path.
    if (!get_vint(at, end, size) || static_cast<uint64_t>(size) >= kMaxMessageBytes / 4 || size > end - at)
      return false;
    bytes = {at, static_cast<size_t>(size)};
    at += size;
    return true;
  };
  if (at != end) [[likely]] {
    const Code code = message.code = static_cast<Code>(*at++);
    bool whole = false;
    if (direction == Direction::kUp) {
      if (code == Code::kOutput ||
          (code == Code::kPartitionedOutput && get_vint(at, end, message.numbers[0])))
        whole = take(message.bytes[0]) && take(message.bytes[1]);
    } else if (code == Code::kReduceValue || code == Code::kReduceKey) {
      whole = take(message.bytes[0]);
    } else if (code == Code::kMapItem) {
      whole = take(message.bytes[0]) && take(message.bytes[1]);
    }
    if (whole) [[likely]]
      return {Parsed::kWhole, static_cast<size_t>(at - input.data())};
  }
  Message general;  // A copy, so that the caller's can stay in registers.
  const Parsed parsed = parse_any_message(direction, input, general);
  message = general;
  return parsed;
}

using ConfPairs = std::vector<std::pair<std::string_view, std::string_view>>;

// The pairs of a parsed SET_JOB_CONF, in order.
ConfPairs conf_pairs(const Message& message);

// `append_message(out, {.code = Code::kRunMap, .numbers = {reducers, 1}, .bytes = {split}})`.
void append_message(std::string& out, const Message& message);
void append_job_conf(std::string& out, const ConfPairs& pairs);

// Hadoop's FileSplit as RUN_MAP carries it, and as a program's getInputSplit() returns it.
struct FileSplit {
  std::string_view uri;  // "file:/abs/name"
  int64_t start = 0;
  int64_t length = 0;
};

std::string serialize_file_split(const FileSplit& split);

// Nothing unless `bytes` are exactly one file split. The URI is a view into them.
std::optional<FileSplit> parse_file_split(std::string_view bytes);

// The writers below need room for their keys and values and this much more. They return the position after
// the message.
inline constexpr size_t kMaxMessageOverhead = 1 + 3 * kMaxVintBytes;

// As memcpy, with no call for the short strings that most keys and values are. Returns the end of the copy.
[[gnu::always_inline]] inline char* copy_short(char* out, std::string_view bytes) {
  const char* const in = bytes.data();
  const size_t size = bytes.size();
  if (size < 4) {
    if (size > 0) out[0] = in[0], out[size / 2] = in[size / 2], out[size - 1] = in[size - 1];
  } else if (size <= 16) {
    const size_t middle = size / 8 * 4;  // Four overlapping words cover any of these sizes.
    std::memcpy(out, in, 4);
    std::memcpy(out + middle, in + middle, 4);
    std::memcpy(out + size - 4 - middle, in + size - 4 - middle, 4);
    std::memcpy(out + size - 4, in + size - 4, 4);
  } else {
    std::memcpy(out, in, size);
  }
  return out + size;
}

[[gnu::always_inline]] inline char* put_bytes(char* out, std::string_view bytes) {
  return copy_short(put_vint(out, static_cast<int64_t>(bytes.size())), bytes);
}

// REDUCE_KEY or REDUCE_VALUE.
[[gnu::always_inline]] inline char* put_message(char* out, Code code, std::string_view bytes) {
  *out = static_cast<char>(code);
  return put_bytes(out + 1, bytes);
}

// MAP_ITEM or OUTPUT.
[[gnu::always_inline]] inline char* put_message(char* out, Code code, std::string_view key,
                                                std::string_view value) {
  return put_bytes(put_message(out, code, key), value);
}

inline char* put_partitioned_output(char* out, int64_t partition, std::string_view key,
                                    std::string_view value) {
  *out = static_cast<char>(Code::kPartitionedOutput);
  return put_bytes(put_bytes(put_vint(out + 1, partition), key), value);
}

}  // namespace pipes
