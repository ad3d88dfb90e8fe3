#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "event/event.h"
#include "host/listener.h"
#include "recording/task_facts.h"
#include "replay/foreground.h"
#include "replay/replay.h"
#include "wire/message.h"

namespace pipes {
namespace {

// For the last bytes of a child that has ended, if something else still holds its descriptors.
constexpr int kLingerMs = 200;

uint16_t parent_port() {
  const char* const text = std::getenv(kPortVariable);
  const int64_t port = text == nullptr ? 0 : parse_integer(text).value_or(0);
  if (port > 0 && port <= UINT16_MAX) return static_cast<uint16_t>(port);
  throw UsageError("{} names no port: tap must be started by a Pipes parent, and not through dash",
                   kPortVariable);
}

// No descriptor if nothing listens.
Fd connect_to_loopback(uint16_t port) {
  Fd connection(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return {};
  return connection;
}

// Writes the dump of a task whose role and attempt are known only from its own messages. It holds the first
// chunks back until they tell, but at most for a second, so that a stuck handshake leaves a dump too.
class TapRecorder {
 public:
  TapRecorder(std::string path, const std::vector<std::string>& command)
      : path_(std::move(path)), header_{.command = command, .started_ms = now_ms()} {}

  void record(Channel channel, std::string_view bytes) {
    if (writer_) try_to([&] { writer_->record(channel, bytes, now_us()); });
    if (is_open_) return;
    held_.push_back({channel, now_us(), std::string(bytes)});
    held_bytes_ += bytes.size();
    if (channel == Channel::kDown) read_opening(bytes);
    if (facts_.role || held_bytes_ > kMaxHeldBytes) open();
  }

  void end(const DumpEnd& how) {
    if (!is_open_) open();
    if (writer_) try_to([&] { writer_->end(how, now_us()); });
  }

  // How long the caller may wait before it calls open_if_overdue(); -1 for ever.
  int patience_ms() const { return is_open_ ? -1 : 250; }

  void open_if_overdue() {
    if (!is_open_ && now_us() > kMaxHeldUs) open();
  }

 private:
  static constexpr int64_t kMaxHeldUs = 1'000'000;
  static constexpr size_t kMaxHeldBytes = size_t{16} << 20;

  int64_t now_us() const {
    return (std::chrono::steady_clock::now() - started_) / std::chrono::microseconds(1);
  }

  void try_to(const std::function<void()>& write) {
    try {
      write();
    } catch (const Error& error) {
      writer_.reset();
      warn("tap", fmt::format("{}; the task goes on unrecorded", error.what()));
    }
  }

  void read_opening(std::string_view more) {
    unparsed_ += more;
    Message message;
    for (Parsed parsed; !facts_.role; unparsed_.erase(0, parsed.size)) {
      parsed = parse_any_message(Direction::kDown, unparsed_, message);
      if (parsed.status != Parsed::kWhole) return;
      facts_.see(message);
    }
  }

  void open() {
    is_open_ = true;
    header_.role = facts_.role.value_or(Role::kMapper);
    header_.attempt = facts_.setting(keys.attempt_id);
    if (is_folder(path_)) {
      const bool is_file_name =
          header_.attempt.starts_with("attempt_") && header_.attempt.find('/') == std::string::npos;
      path_ += is_file_name ? fmt::format("/{}.dump", header_.attempt)
                            : fmt::format("/tap-{}-{}.dump", header_.started_ms, getpid());
    }
    try_to([&] {
      writer_ = std::make_unique<DumpWriter>(path_, header_);
      for (const HeldChunk& chunk : held_) writer_->record(chunk.channel, chunk.bytes, chunk.time_us);
    });
    held_.clear();
  }

  std::string path_;
  DumpHeader header_;
  const std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::vector<HeldChunk> held_;
  size_t held_bytes_ = 0;
  std::string unparsed_;
  TaskFacts facts_;
  bool is_open_ = false;
  std::unique_ptr<DumpWriter> writer_;  // Null again after a failure.
};

// Copies one channel, holding at most one read's worth, so that back pressure passes through too.
struct Relay {
  pollfd wait_for() const { return held.empty() ? pollfd{from, POLLIN} : pollfd{to, POLLOUT}; }

  // Returns false once the receiver has gone.
  bool move(TapRecorder& recorder) {
    if (held.empty()) {
      const ssize_t size = read(from, buffer.data(), buffer.spare());
      if (size < 0 && errno == EAGAIN) return true;
      if (size <= 0) {
        if (channel != Channel::kStderr) shutdown(to, SHUT_WR);
        from = -1;
        return true;
      }
      recorder.record(channel, held = {buffer.data(), static_cast<size_t>(size)});
    }
    const ssize_t size = write(to, held.data(), held.size());
    if (size < 0 && errno == EAGAIN) return true;
    held.remove_prefix(size < 0 ? held.size() : static_cast<size_t>(size));
    return size >= 0;
  }

  Channel channel;
  int from = -1;
  int to = -1;
  Buffer buffer{size_t{256} << 10};
  std::string_view held;
};

class Tap {
 public:
  Tap(const std::vector<std::string>& command, const std::string& path) : recorder_(path, command) {
    sigset_t caught;
    sigemptyset(&caught);
    for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) sigaddset(&caught, number);
    sigprocmask(SIG_BLOCK, &caught, nullptr);
    signals_ = Fd(signalfd(-1, &caught, SFD_CLOEXEC));
    if (!signals_) throw errno_error("cannot watch for signals");

    setenv(kPortVariable, std::to_string(listener_->port()).c_str(), 1);
    const std::array stdio = {STDIN_FILENO, STDOUT_FILENO, stderr_.write_end.get()};
    const Launch launch{command[0], command, current_environment(), "", stdio};
    program_ = std::make_unique<ForegroundProcess>(launch);
    stderr_.write_end.reset();
    relays_[2].from = stderr_.read_end.get();
    relays_[2].to = STDERR_FILENO;
  }

  DumpEnd run() {
    while (step()) recorder_.open_if_overdue();
    DumpEnd end = end_.value_or(DumpEnd());
    recorder_.end(end);
    return end;
  }

 private:
  // Returns false when the child has ended and all that it said has been passed on.
  bool step() {
    Relay& down = relays_[0];
    Relay& up = relays_[1];
    pollfd waits[] = {end_ ? pollfd{-1} : down.wait_for(),
                      up.wait_for(),
                      relays_[2].wait_for(),
                      {listener_ ? listener_->fd() : -1, POLLIN},
                      {signals_.get(), POLLIN},
                      {end_ ? -1 : program_->end_fd(), POLLIN}};
    const bool is_last_look = end_ && up.held.empty() && relays_[2].held.empty();
    if (is_last_look && up.from < 0 && relays_[2].from < 0 && has_connected_) return false;
    const int ready = poll(waits, std::size(waits), is_last_look ? kLingerMs : recorder_.patience_ms());
    if (ready < 0 && errno != EINTR) throw errno_error("cannot wait for the child");

    if (waits[0].revents != 0 && !down.move(recorder_)) down.from = -1;
    if (waits[1].revents != 0 && !up.move(recorder_)) hang_up();
    if (waits[2].revents != 0) relays_[2].move(recorder_);
    if (waits[3].revents != 0) accept();
    if (waits[4].revents != 0 && !take_signal()) return false;
    if (waits[5].revents != 0) end_ = to_dump_end(program_->wait());
    return ready != 0 || !is_last_look;
  }

  // The first connection is the task's. The rest are pings, which the parent gets as its own empty ones.
  void accept() {
    Fd from_child = listener_->accept();
    if (!from_child) return;
    Fd to_parent = connect_to_loopback(port_);
    if (!to_parent) listener_.reset();  // So that the child, too, finds its parent gone.
    if (std::exchange(has_connected_, true)) return;
    if (!to_parent) throw Error("cannot connect to the parent at 127.0.0.1:{}", port_);

    child_ = std::move(from_child);
    parent_ = std::move(to_parent);
    set_nonblocking(parent_.get());
    const int on = 1;
    setsockopt(parent_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);  // As accept() did for the child.
    relays_[0].from = relays_[1].to = parent_.get();
    relays_[0].to = relays_[1].from = child_.get();
  }

  void hang_up() {
    relays_[0].from = relays_[1].from = -1;
    relays_[0].held = {};
    child_.reset();
  }

  // Returns false if it asks for a stop and there is no child left to take it.
  bool take_signal() {
    signalfd_siginfo info{};
    if (read(signals_.get(), &info, sizeof info) != sizeof info) return true;
    program_->signal(static_cast<int>(info.ssi_signo));
    return !end_;
  }

  const uint16_t port_ = parent_port();
  TapRecorder recorder_;
  std::unique_ptr<LoopbackListener> listener_ = std::make_unique<LoopbackListener>();
  Pipe stderr_;
  Fd signals_;
  std::unique_ptr<ForegroundProcess> program_;
  bool has_connected_ = false;
  Fd child_;
  Fd parent_;
  Relay relays_[3] = {{Channel::kDown}, {Channel::kUp}, {Channel::kStderr}};
  std::optional<DumpEnd> end_;
};

}  // namespace

int tap(const std::vector<std::string>& command, const std::string& path) {
  const DumpEnd end = Tap(command, path).run();
  if (!end.signal) return end.exit_code.value_or(1);
  prctl(PR_SET_DUMPABLE, 0);
  sigset_t none;
  sigemptyset(&none);
  signal(*end.signal, SIG_DFL);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  raise(*end.signal);
  return 128 + *end.signal;
}

}  // namespace pipes
