#include "os/signals.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <mutex>

#include "base/error.h"

namespace pipes {
namespace {

constexpr int kSignals[] = {SIGINT, SIGTERM, SIGHUP};

std::array<std::atomic<Flag*>, 64> flags_to_raise;
std::atomic<int> caught = 0;
std::mutex flags_mutex;

void on_signal(int signal) {
  const int saved_errno = errno;
  caught = signal;
  for (Flag* const flag : flags_to_raise) {
    if (flag != nullptr) flag->raise();
  }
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
  const std::lock_guard lock(flags_mutex);
  slot_ = std::ranges::find(flags_to_raise, nullptr, [](Flag* each) { return each; });
  if (slot_ == flags_to_raise.end())
    throw Error("one process runs at most {} jobs at once", flags_to_raise.size());
  *slot_ = &flag;
  handle_with(on_signal);
}

Interruption::~Interruption() {
  const std::lock_guard lock(flags_mutex);
  const auto is_anothers = [&](const std::atomic<Flag*>& slot) { return &slot != slot_ && slot != nullptr; };
  if (std::ranges::none_of(flags_to_raise, is_anothers)) handle_with(SIG_DFL);
  *slot_ = nullptr;
}

int caught_signal() { return caught; }

void die_of_caught_signal() {
  if (caught != 0) raise(caught);
}

}  // namespace pipes
