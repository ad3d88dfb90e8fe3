#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "recording/event_format.h"
#include "recording/secrets.h"
#include "wire/message.h"

namespace pipes {
namespace {

std::string describe_field(const Message& message, const Field& field, const TaskFacts& facts) {
  if (field.kind == Field::kConf) return count_of(message.numbers[0] / 2, "setting");
  std::string text = std::string(field.name) + '=';
  if (field.kind == Field::kVint) return text + std::to_string(message.numbers[field.slot]);
  if (field.kind == Field::kFloat) return fmt::format("{}{}", text, message.progress);
  const std::optional<std::string> meaning = meaning_of(message, field, facts);
  return text + (meaning ? printable(*meaning) : quote_bytes(message.bytes[field.slot]));
}

std::string describe_paired(Type type, std::string_view content) {
  if (type == Type::kBytes) return quote_bytes(content);
  constexpr char kStringCode = 7;
  std::string text;
  append_typed_bytes_text(text, content);
  return content[0] == kStringCode ? quote_bytes(text) : printable(text);
}

}  // namespace

std::string quote_bytes(std::string_view bytes) {
  std::string text = "\"";
  bool is_plain = true;
  for (const char byte : bytes) {
    if (byte == '"' || byte == '\\') text += '\\';
    text += byte;
    is_plain = is_plain && byte >= ' ' && byte <= '~';
  }
  text += '"';
  return is_plain ? text : printable(text);
}

std::string without_numbers(std::string_view words) {
  std::string text;
  for (size_t at = 0; at < words.size();) {
    const bool is_hex = words.substr(at).starts_with("0x");
    const size_t end = words.find_first_not_of(is_hex ? "0123456789abcdefx" : "0123456789", at);
    text += end == at ? words[at] : '0';
    at = std::max(end, at + 1);
  }
  return text;
}

std::optional<std::string> meaning_of(const Message& message, const Field& field, const TaskFacts& facts) {
  const std::string_view bytes = message.bytes[field.slot];
  if (message.code == Code::kRunMap) {
    const std::optional<FileSplit> split = parse_file_split(bytes);
    if (!split) return std::nullopt;
    return fmt::format("{}:{}+{}", split->uri, split->start, split->length);
  }
  const Type type = facts.type_of_field(message.code, field.name);
  if (type == Type::kText || type == Type::kBytes || type == Type::kNull) return std::nullopt;
  try {
    std::string text;
    append_text(text, type, bytes);
    return text;
  } catch (const Error&) {
    return std::nullopt;  // It is not what its class says, so its bytes tell more.
  }
}

std::string describe_fields(const WireEvent& event, const Conversation& conversation) {
  if (const std::optional<DumpEnd>& end = conversation.recording().end; end && event.kind == WireEvent::kEnd)
    return describe_end(*end) + (end->failure.empty() ? "" : ": " + printable(end->failure));
  if (event.kind == WireEvent::kPair) {
    return fmt::format("key={} value={}", describe_paired(event.pair_type, event.message.bytes[0]),
                       describe_paired(event.pair_type, event.message.bytes[1]));
  }
  if (event.kind != WireEvent::kMessage) return quote_bytes(event.text());
  std::string text;
  for (const Field& field : type_of(event.message.code).fields) {
    if (!text.empty()) text += ' ';
    text += describe_field(event.message, field, conversation.facts());
  }
  return text;
}

std::string describe_briefly(const WireEvent& event, const Conversation& conversation) {
  return std::string(
      trim(fmt::format("{} {}", event.type_name(), excerpt(describe_fields(event, conversation)))));
}

std::string describe_attempt(const Recording& recording) {
  const DumpHeader& header = recording.header;
  std::string text = header.attempt.empty() ? "" : printable(header.attempt) + ": ";
  text += fmt::format("{} {}", header.protocol == Protocol::kPipes ? "Pipes" : "Streaming",
                      dump_role_name(header.role));
  return header.command.empty() ? text : text + ": " + shell_command(SecretMask().hide_in(header.command));
}

}  // namespace pipes
