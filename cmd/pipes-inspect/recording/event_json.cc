#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "record/line_scanner.h"
#include "recording/event_format.h"
#include "wire/base64.h"

namespace pipes {
namespace {

Json field_to_json(const Message& message, const Field& field) {
  if (field.kind == Field::kVint) return message.numbers[field.slot];
  if (field.kind == Field::kBytes) return bytes_to_json(message.bytes[field.slot]);
  if (field.kind == Field::kFloat) {
    if (std::isfinite(message.progress)) return message.progress;
    std::string bytes;  // JSON has no NaN, which a reader's 0 / 0 often gives.
    append_big_endian(bytes, std::bit_cast<uint32_t>(message.progress));
    return {{"base64", to_base64(bytes)}};
  }
  Json pairs = Json::array();
  for (const auto& [key, value] : conf_pairs(message))
    pairs.push_back(Json::array({bytes_to_json(key), bytes_to_json(value)}));
  return pairs;
}

const Json& member(const Json& line, std::string_view name) {
  const auto found = line.find(std::string(name));
  if (found == line.end()) throw Error("there is no \"{}\"", name);
  return *found;
}

[[noreturn]] void refuse(std::string_view expected, std::string_view name, const Json& value) {
  throw Error("expected {} for \"{}\", got {}", expected, name, excerpt(value.dump(), 60));
}

const MessageType& type_from_json(const Json& line) {
  const std::string key = line.contains("type") || !line.contains("code") ? "type" : "code";
  const Json& given = member(line, key);
  for (const MessageType& type : message_types()) {
    if (given == (key == "type" ? Json(type.name) : Json(static_cast<int>(type.code)))) return type;
  }
  refuse("a known message", key, given);
}

float float_from_json(const Json& value, std::string_view name) {
  if (value.is_number()) return value.get<float>();
  const std::string bytes = value.is_object() ? bytes_from_json(value) : "";
  if (bytes.size() != sizeof(float)) refuse("a number", name, value);
  return std::bit_cast<float>(get_big_endian<uint32_t>(bytes.data()));
}

void append_conf_from_json(std::string& out, const Json& list) {
  if (!list.is_array()) refuse("a list", "conf", list);
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const Json& pair : list) {
    if (!pair.is_array() || pair.size() != 2) refuse("[key, value] pairs", "conf", pair);
    pairs.emplace_back(bytes_from_json(pair[0]), bytes_from_json(pair[1]));
  }
  append_job_conf(out, {pairs.begin(), pairs.end()});
}

void append_from_json(std::string& out, const MessageType& type, const Json& line) {
  Message message{.code = type.code};
  std::string bytes[2];
  for (const Field& field : type.fields) {
    const Json& value = member(line, field.name);
    switch (field.kind) {
      case Field::kConf: return append_conf_from_json(out, value);
      case Field::kBytes: message.bytes[field.slot] = bytes[field.slot] = bytes_from_json(value); break;
      case Field::kFloat: message.progress = float_from_json(value, field.name); break;
      case Field::kVint:
        if (!value.is_number_integer() || (value.is_number_unsigned() && value.get<int64_t>() < 0))
          refuse("a 64-bit integer", field.name, value);
        message.numbers[field.slot] = value.get<int64_t>();
    }
  }
  append_message(out, message);
}

void append_pair_from_json(std::string& out, const Json& line) {
  const Json& framing = member(line, "framing");
  if (framing != "rawbytes" && framing != "typedbytes") refuse("rawbytes or typedbytes", "framing", framing);
  for (const std::string_view name : {"key", "value"}) {
    const std::string bytes = bytes_from_json(member(line, name));
    if (framing == "rawbytes") append_big_endian(out, static_cast<uint32_t>(bytes.size()));
    out += bytes;
  }
}

// Returns the line's direction. A message's is that of its type.
std::string append_from_json(std::string& out, const Json& line) {
  const Json type_name = line.value("type", Json());
  if (type_name == "END") return "end";
  if (type_name == "LINE" || type_name == "PAIR" || type_name == "DATA") {
    if (type_name == "LINE") out += bytes_from_json(member(line, "text")) + '\n';
    if (type_name == "PAIR") append_pair_from_json(out, line);
    if (type_name == "DATA") out += bytes_from_json(member(line, "bytes"));
    const Json& direction = member(line, "dir");
    if (direction != "down" && direction != "up" && direction != "stderr")
      refuse("down, up or stderr", "dir", direction);
    return direction.get<std::string>();
  }
  const MessageType& type = type_from_json(line);
  append_from_json(out, type, line);
  return type.direction() == Direction::kDown ? "down" : "up";
}

}  // namespace

std::string to_json_line(const WireEvent& event, const Recording& recording, bool with_time,
                         std::string_view file) {
  Json line = Json::object();
  if (!file.empty()) line["file"] = bytes_to_json(file);
  if (with_time) line["time"] = static_cast<double>(event.time_us) / 1e6;
  line["dir"] = event.direction_name();
  if (event.kind != WireEvent::kEnd) line["offset"] = event.offset;
  if (event.kind == WireEvent::kMessage) line["code"] = static_cast<int>(event.message.code);
  line["type"] = event.type_name();

  if (event.kind == WireEvent::kMessage) {
    for (const Field& field : type_of(event.message.code).fields)
      line[std::string(field.name)] = field_to_json(event.message, field);
  } else if (event.kind == WireEvent::kPair) {
    line["framing"] = event.pair_type == Type::kBytes ? "rawbytes" : "typedbytes";
    line["key"] = bytes_to_json(event.message.bytes[0]);
    line["value"] = bytes_to_json(event.message.bytes[1]);
  } else if (event.kind != WireEvent::kEnd) {
    line[event.kind == WireEvent::kLine ? "text" : "bytes"] = bytes_to_json(event.text());
  } else if (recording.end) {
    line.update(recording.end->to_json());
  }
  return line.dump() + '\n';
}

void encode_json_lines(File& source, const std::string& direction, ByteSink& sink) {
  InputBuffer input(source);
  LineScanner scanner(input, {.cr_ends_line = false});
  std::string chosen = direction;
  std::string bytes;
  uint64_t number = 0;
  for (std::span<Record> lines; !(lines = scanner.next()).empty();) {
    for (const Record& line : lines) {
      ++number;
      if (trim(line.key).empty()) continue;
      bytes.clear();
      try {
        const std::string its = append_from_json(bytes, parse_json_object(line.key, "a message"));
        if (its != "down" && its != "up") continue;
        if (chosen.empty()) chosen = its;
        if (its != chosen && direction.empty())
          throw Error("it goes {} and those before it go {}; choose one with --direction", its, chosen);
        if (its != chosen) continue;
      } catch (const Error& error) {
        throw PermanentError("line {} of {}: {}", number, source.name(), error.what());
      }
      sink.write(bytes);
    }
  }
}

}  // namespace pipes
