#pragma once

#include <string>

#include "task/child.h"

namespace pipes {

// The parent's side of a Pipes connection, up to the end of authentication.
//
// Anyone on this machine can connect to the port. So every connection is challenged, none is waited for, and
// the task goes to the first that proves it has the secret. Later connections are Apache's pings, and are
// dropped.
class Handshake {
 public:
  // Listens, and writes a new secret in the attempt's folder.
  explicit Handshake(Attempt& attempt);

  // What the program needs in its environment.
  std::vector<std::pair<std::string, std::string>> variables() const;

  // Returns the program's connection, or fails `child` with the reason that there is none.
  Fd complete(Child& child);

 private:
  struct Caller;

  void challenge_callers(std::vector<Caller>& callers);
  bool has_answered(Caller& caller);
  [[noreturn]] void fail(Child& child) const;

  const LoopbackListener listener_;
  const std::string secret_;
  const std::string secret_path_;
  bool anyone_called_ = false;
  std::pair<std::string, std::string> last_refused_;  // The request and the answer, for the dump.
};

}  // namespace pipes
