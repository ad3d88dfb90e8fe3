#include "transport.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <cstring>

#include "wire/message.h"

namespace pipes::client {
namespace {

class Descriptor {
 public:
  // Throws if `fd` is the result of a call that failed.
  Descriptor(int fd, const char* action, const std::string& name) : fd_(fd), name_(name) {
    if (fd < 0) fail_with_errno(action, name);
  }
  Descriptor(const Descriptor&) = delete;
  ~Descriptor() { close(fd_); }

  int fd() const { return fd_; }

  size_t read(char* into, size_t capacity) const {
    const ssize_t size = TEMP_FAILURE_RETRY(::read(fd_, into, capacity));
    if (size < 0) fail_with_errno("cannot read from", name_);
    return static_cast<size_t>(size);
  }

  template <typename Write>
  void write_all(std::string_view bytes, Write write_some) const {
    while (!bytes.empty()) {
      const ssize_t size = TEMP_FAILURE_RETRY(write_some(fd_, bytes.data(), bytes.size()));
      if (size < 0) fail_with_errno("cannot write to", name_);
      bytes.remove_prefix(static_cast<size_t>(size));
    }
  }

 private:
  int fd_;
  std::string name_;
};

// It sends no pings: a parent that has gone shows as an error at the next read or report.
class SocketTransport final : public Transport {
 public:
  SocketTransport(uint16_t port, const std::string& name)
      : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot make a socket for", name) {
    const sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const auto* const to = reinterpret_cast<const sockaddr*>(&address);
    if (TEMP_FAILURE_RETRY(connect(socket_.fd(), to, sizeof address)) != 0)
      fail_with_errno("cannot connect to", name);
    const int on = 1;  // Or DONE would wait for the acknowledgement of the write before it.
    setsockopt(socket_.fd(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }

  size_t read(char* into, size_t capacity) override { return socket_.read(into, capacity); }

  void write(std::string_view messages) override {
    socket_.write_all(
        messages, [](int fd, const char* bytes, size_t size) { return send(fd, bytes, size, MSG_NOSIGNAL); });
  }

 private:
  Descriptor socket_;
};

class CommandFileTransport final : public Transport {
 public:
  CommandFileTransport(const std::string& in, const std::string& out)
      : in_(open(in.c_str(), O_RDONLY | O_CLOEXEC), "cannot open the command file", in),
        out_(open(out.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), "cannot create", out) {}

  size_t read(char* into, size_t capacity) override { return in_.read(into, capacity); }
  void write(std::string_view messages) override { out_.write_all(messages, ::write); }

 private:
  Descriptor in_;
  Descriptor out_;
};

uint16_t parse_port(const std::string& text) {
  uint16_t port = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, port).ptr != end || port == 0)
    throw Error("expected a port in " + std::string(kPortVariable) + ", got \"" + text + "\"");
  return port;
}

}  // namespace

void fail_with_errno(const char* action, const std::string& subject) {
  const char* const reason = std::strerror(errno);
  throw Error(action + (" " + subject) + ": " + reason);
}

std::unique_ptr<Transport> open_transport() {
  if (const char* const port = std::getenv(kPortVariable))
    return std::make_unique<SocketTransport>(parse_port(port),
                                             "the parent at 127.0.0.1:" + std::string(port));
  if (const char* const path = std::getenv(kCommandFileVariable))
    return std::make_unique<CommandFileTransport>(path, std::string(path) + ".out");
  return open_text_transport();
}

}  // namespace pipes::client
