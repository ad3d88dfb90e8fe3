#include "host/dump.h"

#include <sys/stat.h>
#include <sys/uio.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "event/event.h"
#include "record/block.h"
#include "wire/vint.h"

namespace pipes {
namespace {

constexpr std::string_view kFirstLine = "pipes-dump 2\n";
constexpr std::string_view kFirstLineWithoutChecksums = "pipes-dump 1\n";

// A frame's head is its kind, 8 bytes of time and 4 of length; then the checksums of the payload and the
// head.
constexpr size_t kFieldBytes = 13;
constexpr size_t kHeadChecksumAt = kFieldBytes + 8;
constexpr size_t kFrameHeadBytes = kHeadChecksumAt + 8;
constexpr size_t kMaxPayloadBytes = size_t{64} << 20;
constexpr size_t kMaxChunkBytes = size_t{1} << 20;  // A reader holds a whole frame to check it.
constexpr char kHeaderKind = 'H';
constexpr char kEndKind = 'Z';
constexpr std::string_view kChannelKinds = "DUE";

constexpr std::string_view kProtocolNames[] = {"pipes", "streaming"};
constexpr std::string_view kRoleNames[] = {"map", "combine", "reduce"};

// `chain` is that of the frame before, so no frame can be dropped, repeated or moved.
uint64_t checksum_of_head(const char* head, uint64_t chain) {
  return checksum({head, kHeadChecksumAt}, chain);
}

bool is_sound_head(const char* head, uint64_t chain) {
  return checksum_of_head(head, chain) == get_big_endian<uint64_t>(head + kHeadChecksumAt);
}

template <typename Enum, size_t kCount>
Enum named(const std::string_view (&names)[kCount], const Json& json) {
  const auto name = json.get<std::string>();
  const auto found = std::find(names, names + kCount, name);
  if (found == names + kCount) throw Error("unknown word {}", excerpt(name));
  return static_cast<Enum>(found - names);
}

std::string header_text(const DumpHeader& header) {
  Json json = {{"protocol", kProtocolNames[static_cast<int>(header.protocol)]},
               {"role", dump_role_name(header.role)},
               {"attempt", bytes_to_json(header.attempt)},
               {"started_ms", header.started_ms != 0 ? header.started_ms : now_ms()},
               {"command", Json::array()},
               {"settings", Json::array()}};
  for (const std::string& word : header.command) json["command"].push_back(bytes_to_json(word));
  for (const auto& [key, value] : header.settings)
    json["settings"].push_back(Json::array({bytes_to_json(key), bytes_to_json(value)}));
  return json.dump();
}

DumpHeader header_from(const Json& json) {
  DumpHeader header{.protocol = named<Protocol>(kProtocolNames, json.at("protocol")),
                    .role = named<Role>(kRoleNames, json.at("role")),
                    .attempt = bytes_from_json(json.at("attempt")),
                    .started_ms = json.at("started_ms").get<int64_t>()};
  for (const Json& word : json.at("command")) header.command.push_back(bytes_from_json(word));
  for (const Json& pair : json.at("settings"))
    header.settings[bytes_from_json(pair.at(0))] = bytes_from_json(pair.at(1));
  return header;
}

DumpEnd end_from(const Json& json) {
  DumpEnd end;
  if (json.contains("exit_code")) end.exit_code = json["exit_code"].get<int>();
  if (json.contains("signal")) end.signal = json["signal"].get<int>();
  if (json.contains("failure")) end.failure = bytes_from_json(json["failure"]);
  return end;
}

}  // namespace

Json DumpEnd::to_json() const {
  Json json = Json::object();
  if (exit_code) json["exit_code"] = *exit_code;
  if (signal) json["signal"] = *signal;
  if (!failure.empty()) json["failure"] = bytes_to_json(failure);
  return json;
}

std::string_view dump_role_name(Role role) { return kRoleNames[static_cast<int>(role)]; }

DumpWriter::DumpWriter(const std::string& path, const DumpHeader& header, Use use)
    : file_(path, 0600), chain_(checksum(kFirstLine)) {
  if (use == Use::kRecording) file_.file().require_reader();
  if (path != "-" && file_.file().is_regular())
    fchmod(file_.file().fd(), 0600);  // It may have been there before.
  file_.write(kFirstLine);
  write_frame(kHeaderKind, header_text(header), 0);
  if (use == Use::kRecording) file_.publish_early();
}

void DumpWriter::record(Channel channel, std::string_view bytes, std::optional<int64_t> time_us) {
  for (size_t at = 0; at < bytes.size(); at += kMaxChunkBytes)
    write_frame(kChannelKinds[static_cast<int>(channel)], bytes.substr(at, kMaxChunkBytes), time_us);
}

void DumpWriter::end(const DumpEnd& how, std::optional<int64_t> time_us) {
  write_frame(kEndKind, how.to_json().dump(), time_us);
}

void DumpWriter::write_frame(char kind, std::string_view payload, std::optional<int64_t> time_us) {
  const uint64_t of_payload = checksum(payload);
  const std::lock_guard lock(mutex_);
  if (ended_) return;
  ended_ = kind == kEndKind;

  const int64_t now_us = (std::chrono::steady_clock::now() - started_) / std::chrono::microseconds(1);
  char head[kFrameHeadBytes] = {kind};
  put_big_endian(put_big_endian(head + 1, time_us.value_or(now_us)), static_cast<uint32_t>(payload.size()));
  put_big_endian(head + kFieldBytes, of_payload);
  put_big_endian(head + kHeadChecksumAt, chain_ = checksum_of_head(head, chain_));
  const iovec pieces[] = {{head, sizeof head}, {const_cast<char*>(payload.data()), payload.size()}};
  const auto written = static_cast<size_t>(std::max<ssize_t>(writev(file_.file().fd(), pieces, 2), 0));

  // These finish a short write, or meet its error again and report it.
  file_.write(std::string_view(head, sizeof head).substr(std::min(written, sizeof head)));
  file_.write(payload.substr(std::max(written, sizeof head) - sizeof head));
  if (ended_) file_.finish();
}

template <typename Parse>
bool DumpReader::read_json_frame(Parse parse) {
  if (!input_.require(left_in_frame_)) return false;
  const uint64_t offset = input_.position();
  try {
    parse(parse_json_object(input_.take(std::exchange(left_in_frame_, 0)), "the frame"));
  } catch (const std::exception& error) {
    fail(offset, excerpt(error.what()));
  }
  return true;
}

DumpReader::DumpReader(ByteSource& source, std::string name)
    : input_(source), name_(std::move(name)), chain_(checksum(kFirstLine)) {
  read_first_line();
  if (!start_frame() || !read_json_frame([&](const Json& json) { header_ = header_from(json); }))
    throw PermanentError("{} is cut short at byte {}, inside its header", name_, bytes_read());
}

void DumpReader::fail(uint64_t offset, std::string_view what) const {
  throw DumpDamage("{} is damaged at byte {}: {}", name_, offset, what);
}

void DumpReader::read_first_line() {
  const bool has_head = input_.require(kFirstLine.size() + kFrameHeadBytes);
  const std::string_view line = input_.take(std::min(kFirstLine.size(), input_.view().size()));
  if (kFirstLine.starts_with(line)) return;
  if (has_head && is_sound_head(input_.view().data(), chain_)) fail(0, "its first line has changed");
  has_checksums_ = false;
  if (kFirstLineWithoutChecksums.starts_with(line)) return;
  if (!line.starts_with(kDumpMagic)) throw PermanentError("{} is not a dump", name_);
  throw PermanentError("{} is a dump of version {}, and this release reads versions 1 and 2", name_,
                       printable(trim(line.substr(kDumpMagic.size()))));
}

bool DumpReader::start_frame() {
  const size_t head_bytes = has_checksums_ ? kFrameHeadBytes : kFieldBytes;
  if (!input_.require(head_bytes)) return false;
  const uint64_t offset = input_.position();
  const char* const head = input_.take(head_bytes).data();
  if (has_checksums_ && !is_sound_head(head, chain_))
    fail(offset, "a frame's head has changed, or a frame is missing or out of place");
  kind_ = head[0];
  time_us_ = get_big_endian<int64_t>(head + 1);
  left_in_frame_ = get_big_endian<uint32_t>(head + 9);
  const bool known = offset == kFirstLine.size()
                         ? kind_ == kHeaderKind
                         : kind_ == kEndKind || kChannelKinds.find(kind_) != std::string_view::npos;
  if (!known || time_us_ < 0 || left_in_frame_ > kMaxPayloadBytes) fail(offset, "no frame starts there");
  if (!has_checksums_) return true;

  chain_ = get_big_endian<uint64_t>(head + kHeadChecksumAt);
  const auto of_payload = get_big_endian<uint64_t>(head + kFieldBytes);
  // The start of a frame that is cut cannot be checked. It is given, and then the cut is reported.
  if (input_.require(left_in_frame_) && checksum(input_.view().substr(0, left_in_frame_)) != of_payload)
    fail(offset, "a frame's bytes do not match its checksum");
  return true;
}

std::optional<DumpChunk> DumpReader::read() {
  while (left_in_frame_ == 0 && kind_ != kEndKind) {
    if (!start_frame()) return std::nullopt;
  }
  if (kind_ == kEndKind) {
    if (!end_) read_json_frame([&](const Json& json) { end_ = end_from(json); });
    return std::nullopt;
  }
  if (!input_.require(1)) return std::nullopt;
  const std::string_view bytes = input_.take(std::min(left_in_frame_, input_.view().size()));
  left_in_frame_ -= bytes.size();
  return DumpChunk{static_cast<Channel>(kChannelKinds.find(kind_)), time_us_, bytes};
}

}  // namespace pipes
