#include "host/listener.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "base/error.h"

namespace pipes {

LoopbackListener::LoopbackListener() : fd_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (!fd_ || bind(fd(), generic, size) != 0 || listen(fd(), SOMAXCONN) != 0 ||
      getsockname(fd(), generic, &size) != 0) {
    throw errno_error("cannot listen on 127.0.0.1");
  }
  port_ = ntohs(address.sin_port);
}

Fd LoopbackListener::accept() const {
  Fd connection(accept4(fd(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!connection && (errno == EMFILE || errno == ENFILE)) throw errno_error("cannot accept a connection");
  const int on = 1;
  if (connection) setsockopt(connection.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return connection;
}

}  // namespace pipes
