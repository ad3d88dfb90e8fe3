// A task in a pcap or pcapng file.
#include <netinet/in.h>
#include <pcap/pcap.h>

#include <cstdio>
#include <exception>
#include <map>

#include "base/error.h"
#include "base/log.h"
#include "loader/shared_library.h"
#include "recording/recording.h"
#include "wire/base64.h"
#include "wire/message.h"

namespace pipes {
namespace {

// More than a TCP window holds, so a hole with this much after it will never be filled.
constexpr size_t kMaxEarlyBytes = size_t{64} << 20;

SharedLibrary load_libpcap() {
  const std::string purpose = "reading a packet capture";
  try {
    return {"libpcap.so.1", purpose};
  } catch (const PermanentError&) {
    return {"libpcap.so.0.8", purpose};  // Debian's name for the same library.
  }
}

struct Libpcap {
  SharedLibrary library = load_libpcap();
  PIPES_IMPORT(pcap_fopen_offline);
  PIPES_IMPORT(pcap_datalink);
  PIPES_IMPORT(pcap_next_ex);
  PIPES_IMPORT(pcap_geterr);
  PIPES_IMPORT(pcap_close);
};

struct Endpoint {
  uint32_t address;
  uint16_t port;

  bool operator==(const Endpoint&) const = default;
};

struct TcpSegment {
  Endpoint from;
  Endpoint to;
  uint32_t sequence;
  uint32_t acknowledged;
  std::string_view payload;
  size_t missing_bytes;  // What the snapshot length cut off the payload.
};

std::optional<size_t> link_header_bytes(int link_type) {
  switch (link_type) {
    case DLT_RAW:
    case DLT_IPV4: return 0;
    case DLT_NULL:
    case DLT_LOOP: return 4;
    case DLT_EN10MB: return 14;
    case DLT_LINUX_SLL: return 16;
    case DLT_LINUX_SLL2: return 20;
    default: return std::nullopt;
  }
}

// Nothing unless `packet`, of which the capture left out `uncaptured` bytes, is TCP with a payload.
std::optional<TcpSegment> parse_ipv4(std::string_view packet, size_t uncaptured) {
  constexpr size_t kMinHeaderBytes = 20;
  const char* const ip = packet.data();
  if (packet.size() < kMinHeaderBytes || (ip[0] & 0xf0) != 0x40 || ip[9] != IPPROTO_TCP) return std::nullopt;
  const size_t ip_header = 4 * (ip[0] & 15);
  const bool is_fragment = (get_big_endian<uint16_t>(ip + 6) & 0x3fff) != 0;
  if (is_fragment || packet.size() < ip_header + kMinHeaderBytes) return std::nullopt;

  const char* const tcp = ip + ip_header;
  const size_t headers = ip_header + 4 * (tcp[12] >> 4 & 15);
  size_t size = get_big_endian<uint16_t>(ip + 2);
  if (size == 0) size = packet.size() + uncaptured;  // The kernel's mark for a segment of over 64 KiB.
  if (size <= headers) return std::nullopt;
  const std::string_view payload = packet.substr(std::min(headers, packet.size()), size - headers);
  return TcpSegment{{get_big_endian<uint32_t>(ip + 12), get_big_endian<uint16_t>(tcp)},
                    {get_big_endian<uint32_t>(ip + 16), get_big_endian<uint16_t>(tcp + 2)},
                    get_big_endian<uint32_t>(tcp + 4),
                    get_big_endian<uint32_t>(tcp + 8),
                    payload,
                    size - headers - payload.size()};
}

bool starts_task(std::string_view payload) {
  constexpr char kStart[] = {static_cast<char>(Code::kAuthenticationReq), 28};
  return payload.size() >= 30 && payload.starts_with({kStart, 2}) && from_base64(payload.substr(2, 28));
}

// One direction of a connection: segments in, in any order and with repeats, and bytes out.
class TcpStream {
 public:
  void start_at(uint32_t sequence) { first_sequence_ = sequence; }

  void add(uint32_t sequence, std::string_view payload) {
    const int64_t offset = position_ + static_cast<int32_t>(sequence - first_sequence_ - position_);
    std::string& held = early_[offset];
    if (payload.size() <= held.size()) return;
    early_bytes_ += payload.size() - held.size();
    held = payload;
  }

  // The next bytes in order, or none. They last until the next call.
  std::string_view take() {
    while (!early_.empty() && early_.begin()->first <= position_) {
      const auto seen = static_cast<size_t>(position_ - early_.begin()->first);
      taken_ = std::move(early_.extract(early_.begin()).mapped());
      early_bytes_ -= taken_.size();
      if (seen >= taken_.size()) continue;
      position_ += static_cast<int64_t>(taken_.size() - seen);
      return std::string_view(taken_).substr(seen);
    }
    return {};
  }

  int64_t position() const { return position_; }
  size_t early_bytes() const { return early_bytes_; }

 private:
  uint32_t first_sequence_ = 0;
  int64_t position_ = 0;
  std::map<int64_t, std::string> early_;
  size_t early_bytes_ = 0;
  std::string taken_;
};

class Capture final : public Recording {
 public:
  Capture(std::unique_ptr<ByteSource> source, const std::string& file_name, std::optional<int64_t> port)
      : source_(std::move(source)), port_(port), capture_(nullptr, pcap_.pcap_close) {
    name = file_name;
    has_times = true;
    FILE* const stream = fopencookie(this, "r", {.read = read_source});
    if (stream == nullptr) throw errno_error("cannot read {}", name);
    char reason[PCAP_ERRBUF_SIZE] = "";
    capture_.reset(pcap_.pcap_fopen_offline(stream, reason));
    if (!capture_) {
      fclose(stream);
      fail(reason);
    }
    const int link_type = pcap_.pcap_datalink(capture_.get());
    const std::optional<size_t> header_bytes = link_header_bytes(link_type);
    if (!header_bytes)
      throw PermanentError("{} has link type {}; capture on the loopback interface instead", name, link_type);
    link_header_bytes_ = *header_bytes;
  }

  std::optional<DumpChunk> read() override {
    for (bool more = true;; more = read_packet()) {
      for (const Channel channel : {Channel::kDown, Channel::kUp}) {
        TcpStream& stream = streams_[static_cast<int>(channel)];
        if (const std::string_view bytes = stream.take(); !bytes.empty())
          return DumpChunk{channel, time_us_, bytes};
        if (stream.early_bytes() > (more ? kMaxEarlyBytes : 0)) {
          throw Error("{} lacks the {}link's bytes from {} on: tcpdump dropped packets (give it a larger -B)",
                      name, channel == Channel::kDown ? "down" : "up", stream.position());
        }
      }
      if (!more) break;
    }
    if (task_) return std::nullopt;
    throw Error(
        "{} holds no start of a Pipes task{}: capture on the loopback interface, from before it starts", name,
        port_ ? fmt::format(" on port {}", *port_) : "");
  }

 private:
  // No exception may pass through libpcap, so one waits here.
  static ssize_t read_source(void* cookie, char* into, size_t capacity) {
    auto& self = *static_cast<Capture*>(cookie);
    try {
      return static_cast<ssize_t>(self.source_->read(into, capacity));
    } catch (...) {
      self.source_error_ = std::current_exception();
      return -1;
    }
  }

  [[noreturn]] void fail(const char* reason) const {
    if (source_error_) std::rethrow_exception(source_error_);
    throw PermanentError("{} is cut short or damaged: {}", name, reason);
  }

  bool read_packet() {
    pcap_pkthdr* head = nullptr;
    const u_char* bytes = nullptr;
    const int result = pcap_.pcap_next_ex(capture_.get(), &head, &bytes);
    if (result == PCAP_ERROR_BREAK) return false;
    if (result != 1) fail(pcap_.pcap_geterr(capture_.get()));

    std::string_view packet(reinterpret_cast<const char*>(bytes), head->caplen);
    packet.remove_prefix(std::min(link_header_bytes_, packet.size()));
    const uint64_t clock_us = static_cast<uint64_t>(head->ts.tv_sec) * 1'000'000 + head->ts.tv_usec;
    if (const auto segment = parse_ipv4(packet, head->len - std::min(head->len, head->caplen)))
      add(*segment, clock_us);
    return true;
  }

  void add(const TcpSegment& segment, uint64_t clock_us) {
    if (!task_ && starts_task(segment.payload) && port_.value_or(segment.from.port) == segment.from.port) {
      task_ = {segment.from, segment.to};
      started_us_ = clock_us;
      streams_[0].start_at(segment.sequence);
      streams_[1].start_at(segment.acknowledged);  // The child has said nothing yet.
    }
    const bool is_down = task_ == std::pair(segment.from, segment.to);
    if (!is_down && task_ != std::pair(segment.to, segment.from)) {
      if (!port_ && starts_task(segment.payload)) {
        const std::string note =
            fmt::format("{} holds another task too: give --port {}", name, segment.from.port);
        warn(note, note);
      }
      return;
    }
    if (segment.missing_bytes > 0)
      throw PermanentError("{} has only the start of each long packet: capture with tcpdump -s 0", name);
    time_us_ = std::max(time_us_, static_cast<int64_t>(clock_us - started_us_));
    streams_[is_down ? 0 : 1].add(segment.sequence, segment.payload);
  }

  Libpcap pcap_;
  std::unique_ptr<ByteSource> source_;
  std::exception_ptr source_error_;
  std::optional<int64_t> port_;
  std::unique_ptr<pcap_t, void (*)(pcap_t*)> capture_;
  size_t link_header_bytes_ = 0;
  std::optional<std::pair<Endpoint, Endpoint>> task_;  // The parent, then the child.
  TcpStream streams_[2];
  uint64_t started_us_ = 0;
  int64_t time_us_ = 0;
};

}  // namespace

bool is_capture(std::string_view start) {
  // Microsecond and nanosecond pcap in both byte orders, and pcapng.
  return start == "\xa1\xb2\xc3\xd4" || start == "\xd4\xc3\xb2\xa1" || start == "\xa1\xb2\x3c\x4d" ||
         start == "\x4d\x3c\xb2\xa1" || start == "\n\r\r\n";
}

std::unique_ptr<Recording> open_capture(std::unique_ptr<ByteSource> source, const std::string& name,
                                        std::optional<int64_t> port) {
  return std::make_unique<Capture>(std::move(source), name, port);
}

}  // namespace pipes
