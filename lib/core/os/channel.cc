#include "os/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"

namespace pipes {

Pipe::Pipe(int capacity_bytes) {
  int fds[2];
  if (pipe2(fds, O_CLOEXEC) != 0) throw errno_error("cannot make a pipe");
  read_end = Fd(fds[0]);
  write_end = Fd(fds[1]);
  if (capacity_bytes > 0) fcntl(fds[0], F_SETPIPE_SZ, capacity_bytes);
}

void set_nonblocking(int fd) { fcntl(fd, F_SETFL, O_NONBLOCK); }

uint64_t bytes_in_pipe(int fd) {
  int count = 0;
  ioctl(fd, FIONREAD, &count);
  return static_cast<uint64_t>(count);
}

Flag::Flag() : fd_(eventfd(0, EFD_CLOEXEC)) {
  if (!fd_) throw errno_error("cannot make an event descriptor");
}

void Flag::raise() {
  if (!is_raised_.exchange(true)) eventfd_write(fd_.get(), 1);
}

bool Flag::wait_for(std::chrono::milliseconds time) const {
  pollfd raised{fd(), POLLIN, 0};
  poll(&raised, 1, static_cast<int>(time.count()));
  return is_raised();
}

}  // namespace pipes
