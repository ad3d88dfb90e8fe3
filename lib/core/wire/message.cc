#include "wire/message.h"

#include <bit>

namespace pipes {
namespace {

using enum Field::Kind;

constexpr Field kVersion[] = {{"version", kVint, 0}};
constexpr Field kJobConf[] = {{"conf", kConf, 0}};
constexpr Field kInputTypes[] = {{"key_class", kBytes, 0}, {"value_class", kBytes, 1}};
constexpr Field kMapTask[] = {{"split", kBytes, 0}, {"reducers", kVint, 0}, {"piped_input", kVint, 1}};
constexpr Field kPair[] = {{"key", kBytes, 0}, {"value", kBytes, 1}};
constexpr Field kReduceTask[] = {{"partition", kVint, 0}, {"piped_output", kVint, 1}};
constexpr Field kKey[] = {{"key", kBytes, 0}};
constexpr Field kValue[] = {{"value", kBytes, 0}};
constexpr Field kRequest[] = {{"digest", kBytes, 0}, {"challenge", kBytes, 1}};
constexpr Field kPartitionedPair[] = {{"partition", kVint, 0}, {"key", kBytes, 0}, {"value", kBytes, 1}};
constexpr Field kText[] = {{"message", kBytes, 0}};
constexpr Field kFraction[] = {{"progress", kFloat, 0}};
constexpr Field kCounterName[] = {{"id", kVint, 0}, {"group", kBytes, 0}, {"name", kBytes, 1}};
constexpr Field kCounterAmount[] = {{"id", kVint, 0}, {"amount", kVint, 1}};
constexpr Field kResponse[] = {{"digest", kBytes, 0}};

// In the order of their codes.
constexpr MessageType kTypes[] = {
    {Code::kStart, "START", kVersion},
    {Code::kSetJobConf, "SET_JOB_CONF", kJobConf},
    {Code::kSetInputTypes, "SET_INPUT_TYPES", kInputTypes},
    {Code::kRunMap, "RUN_MAP", kMapTask},
    {Code::kMapItem, "MAP_ITEM", kPair},
    {Code::kRunReduce, "RUN_REDUCE", kReduceTask},
    {Code::kReduceKey, "REDUCE_KEY", kKey},
    {Code::kReduceValue, "REDUCE_VALUE", kValue},
    {Code::kClose, "CLOSE", {}},
    {Code::kAbort, "ABORT", {}},
    {Code::kAuthenticationReq, "AUTHENTICATION_REQ", kRequest},
    {Code::kOutput, "OUTPUT", kPair},
    {Code::kPartitionedOutput, "PARTITIONED_OUTPUT", kPartitionedPair},
    {Code::kStatus, "STATUS", kText},
    {Code::kProgress, "PROGRESS", kFraction},
    {Code::kDone, "DONE", {}},
    {Code::kRegisterCounter, "REGISTER_COUNTER", kCounterName},
    {Code::kIncrementCounter, "INCREMENT_COUNTER", kCounterAmount},
    {Code::kAuthenticationResp, "AUTHENTICATION_RESP", kResponse},
};

constexpr int kDownTypes = static_cast<int>(Code::kAuthenticationReq) + 1;

// Reads one message. Each step returns false once `result_` says why it cannot go on.
class Parser {
 public:
  explicit Parser(std::string_view input) : start_(input.data()), at_(start_), end_(start_ + input.size()) {}

  Parsed parse(Direction direction, Message& message) {
    if (!vint(bad_number_)) return result_;
    const auto [first, last] = direction == Direction::kDown
                                   ? std::pair(Code::kStart, Code::kAuthenticationReq)
                                   : std::pair(Code::kOutput, Code::kAuthenticationResp);
    if (bad_number_ < static_cast<int>(first) || bad_number_ > static_cast<int>(last)) {
      refuse("an unknown message code", bad_number_);
      return result_;
    }
    message.code = static_cast<Code>(bad_number_);
    type_ = &type_of(message.code);
    for (const Field& field : type_->fields) {
      field_ = &field;
      if (!read(field, message)) return result_;
    }
    return {Parsed::kWhole, used()};
  }

  std::string reason() const {
    std::string text = std::string(reason_) + " (" + std::to_string(bad_number_) + ")";
    if (field_ == nullptr) return text;
    return text + " for the " + std::string(field_->name) + " of " + std::string(type_->name);
  }

 private:
  size_t used() const { return static_cast<size_t>(at_ - start_); }

  bool refuse(const char* reason, int64_t number, size_t length = 0) {
    reason_ = reason;
    bad_number_ = number;
    result_ = {Parsed::kMalformed, length};
    return false;
  }

  bool need(size_t size) {
    if (size <= static_cast<size_t>(end_ - at_)) return true;
    result_ = {Parsed::kNeedsMore, used() + size};
    return false;
  }

  bool vint(int64_t& value) { return need(1) && need(vint_size_from(*at_)) && get_vint(at_, end_, value); }

  bool bytes(std::string_view& value) {
    int64_t size = 0;
    if (!vint(size)) return false;
    if (size < 0) return refuse("a negative length", size);
    if (used() + static_cast<uint64_t>(size) > kMaxMessageBytes)
      return refuse("a length past the limit of 512 MiB a message", size, used() + size);
    if (!need(size)) return false;
    value = {std::exchange(at_, at_ + size), static_cast<size_t>(size)};
    return true;
  }

  bool conf(int64_t& count, std::string_view& strings) {
    if (!vint(count)) return false;
    if (count < 0 || count % 2 != 0) return refuse("a count of strings that makes no pairs", count);
    if (static_cast<size_t>(count / 2) > kMaxConfPairs)
      return refuse("a count of strings past the limit of 1048576 pairs", count);
    const char* const first = at_;
    for (int64_t i = 0; i < count; ++i) {
      if (!bytes(strings)) return false;
    }
    strings = {first, at_};
    return true;
  }

  bool read(const Field& field, Message& message) {
    switch (field.kind) {
      case kVint: return vint(message.numbers[field.slot]);
      case kBytes: return bytes(message.bytes[field.slot]);
      case kConf: return conf(message.numbers[field.slot], message.bytes[field.slot]);
      case kFloat: break;
    }
    if (!need(sizeof(float))) return false;
    message.progress =
        std::bit_cast<float>(get_big_endian<uint32_t>(std::exchange(at_, at_ + sizeof(float))));
    return true;
  }

  const char* start_;
  const char* at_;
  const char* end_;
  Parsed result_{};
  const MessageType* type_ = nullptr;
  const Field* field_ = nullptr;
  const char* reason_ = "nothing wrong";
  int64_t bad_number_ = 0;
};

}  // namespace

std::span<const MessageType> message_types() { return kTypes; }

const MessageType& type_of(Code code) {
  const int number = static_cast<int>(code);
  return kTypes[number < kDownTypes ? number : number - static_cast<int>(Code::kOutput) + kDownTypes];
}

Parsed parse_any_message(Direction direction, std::string_view input, Message& message) {
  return Parser(input).parse(direction, message);
}

std::string describe_malformed(Direction direction, std::string_view input) {
  Parser parser(input);
  Message message;
  parser.parse(direction, message);
  return parser.reason();
}

ConfPairs conf_pairs(const Message& message) {
  const char* at = message.bytes[0].data();
  const char* const end = at + message.bytes[0].size();
  const auto next = [&] {
    int64_t size = 0;
    get_vint(at, end, size);
    return std::string_view(std::exchange(at, at + size), static_cast<size_t>(size));
  };
  ConfPairs pairs(static_cast<size_t>(message.numbers[0] / 2));
  for (auto& [key, value] : pairs) {
    key = next();
    value = next();
  }
  return pairs;
}

void append_message(std::string& out, const Message& message) {
  out += static_cast<char>(message.code);
  for (const Field& field : type_of(message.code).fields) {
    switch (field.kind) {
      case kVint: append_vint(out, message.numbers[field.slot]); break;
      case kBytes: append_with_length(out, message.bytes[field.slot]); break;
      case kFloat: append_big_endian(out, std::bit_cast<uint32_t>(message.progress)); break;
      case kConf: append_vint(out, message.numbers[field.slot]); out += message.bytes[field.slot];
    }
  }
}

void append_job_conf(std::string& out, const ConfPairs& pairs) {
  append_message(out, {.code = Code::kSetJobConf, .numbers = {static_cast<int64_t>(2 * pairs.size())}});
  for (const auto& [key, value] : pairs) {
    append_with_length(out, key);
    append_with_length(out, value);
  }
}

std::string serialize_file_split(const FileSplit& split) {
  std::string bytes;
  append_with_length(bytes, split.uri);
  append_big_endian(bytes, split.start);
  append_big_endian(bytes, split.length);
  return bytes;
}

std::optional<FileSplit> parse_file_split(std::string_view bytes) {
  const char* at = bytes.data();
  const char* const end = at + bytes.size();
  int64_t size = 0;
  if (!get_vint(at, end, size) || size < 0 || size != end - at - 16) return std::nullopt;
  return FileSplit{{at, end - 16}, get_big_endian<int64_t>(end - 16), get_big_endian<int64_t>(end - 8)};
}

}  // namespace pipes
