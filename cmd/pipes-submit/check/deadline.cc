#include "check/deadline.h"

#include "os/signals.h"

namespace pipes {
namespace {

constexpr std::chrono::milliseconds kPause{20};
constexpr int kPausesBeforeGivingUp = 50;

}  // namespace

Deadline::Deadline(double seconds, std::function<void()> give_up) {
  watcher_ = std::thread([this, seconds, give_up = std::move(give_up), ended = ended_.get_future()] {
    if (ended.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready) return;
    has_passed_ = true;
    for (int pauses = 0; !interrupt(); ++pauses) {
      if (ended.wait_for(kPause) == std::future_status::ready) return;
      if (pauses == kPausesBeforeGivingUp) give_up();
    }
  });
}

Deadline::~Deadline() {
  ended_.set_value();
  watcher_.join();
}

}  // namespace pipes
