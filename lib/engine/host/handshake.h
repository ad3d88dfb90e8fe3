#pragma once

#include <string>

#include "host/child.h"
#include "host/listener.h"

namespace pipes {

// The parent's side of a Pipes connection, up to the end of authentication.
//
// Anyone on this machine can connect to the port. So every connection is challenged, none is waited for, and
// the task goes to the first that proves it has the secret. Later connections are Apache's pings, and are
// dropped.
class Handshake {
 public:
  struct Caller {
    Fd socket;
    std::string request;
    std::string right_answer;
    std::string answer;
    std::chrono::steady_clock::time_point challenged_at = std::chrono::steady_clock::now();
  };

  // Listens, and writes a new secret in the attempt's folder, or at a path.
  explicit Handshake(Attempt& attempt) : Handshake(attempt.temporary_folder() + "/jobTokenPassword") {}
  explicit Handshake(std::string secret_path);

  // What the program needs in its environment.
  std::vector<std::pair<std::string, std::string>> variables() const;

  // Returns the program's connection, or fails `child` with the reason that there is none.
  Fd complete(Child& child);

  // The steps of complete(): poll for waits(), and give them to admit(), until it returns the program.
  std::vector<pollfd> waits() const;
  std::optional<Caller> admit(std::span<const pollfd> polled);

  // The request and the answer, for the dump.
  const std::pair<std::string, std::string>& last_refused() const { return last_refused_; }

 private:
  bool make_room();
  void challenge_caller();
  bool has_answered(Caller& caller);
  [[noreturn]] void fail(Child& child) const;

  const LoopbackListener listener_;
  const std::string secret_;
  const std::string secret_path_;
  std::vector<Caller> callers_;
  bool anyone_called_ = false;
  std::pair<std::string, std::string> last_refused_;
};

}  // namespace pipes
