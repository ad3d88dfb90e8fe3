#include "check/deadline.h"

#include <chrono>

namespace pipes {

Deadline::Deadline(double seconds, Flag& stop, std::function<void()> give_up) {
  watcher_ = std::thread([this, seconds, &stop, give_up = std::move(give_up), ended = ended_.get_future()] {
    if (ended.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready) return;
    has_passed_ = true;
    stop.raise();
    if (ended.wait_for(std::chrono::milliseconds(500)) != std::future_status::ready) give_up();
  });
}

Deadline::~Deadline() {
  ended_.set_value();
  watcher_.join();
}

}  // namespace pipes
