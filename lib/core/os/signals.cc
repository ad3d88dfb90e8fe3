#include "os/signals.h"

#include <csignal>
#include <mutex>

namespace pipes {
namespace {

constexpr int kSignals[] = {SIGINT, SIGTERM, SIGHUP};

std::atomic<Flag*> flag_to_raise = nullptr;
std::atomic<int> caught = 0;
std::mutex flag_lifetime;

void on_signal(int signal) {
  const int saved_errno = errno;
  caught = signal;
  if (Flag* const flag = flag_to_raise) flag->raise();
  errno = saved_errno;
}

void handle_with(void (*handler)(int)) {
  for (const int signal : kSignals) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) continue;
    action.sa_handler = handler;
    action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace

Interruption::Interruption(Flag& flag) {
  flag_to_raise = &flag;
  handle_with(on_signal);
}

Interruption::~Interruption() {
  handle_with(SIG_DFL);
  const std::lock_guard lock(flag_lifetime);
  flag_to_raise = nullptr;
}

bool interrupt() {
  const std::lock_guard lock(flag_lifetime);
  Flag* const flag = flag_to_raise;
  if (flag != nullptr) flag->raise();
  return flag != nullptr;
}

int caught_signal() { return caught; }

void die_of_caught_signal() {
  if (caught != 0) raise(caught);
}

}  // namespace pipes
