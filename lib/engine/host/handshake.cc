#include "host/handshake.h"

#include <sys/socket.h>

#include <algorithm>
#include <csignal>

#include "budget/machine.h"
#include "wire/base64.h"
#include "wire/digest.h"
#include "wire/message.h"

namespace pipes {
namespace {

// On a busy machine the program may be slow to answer, and other connections must not evict it meanwhile.
constexpr std::chrono::milliseconds kTimeToAnswer{500};

}  // namespace

Handshake::Handshake(std::string secret_path)
    : secret_(to_base64(random_bytes(24))), secret_path_(std::move(secret_path)) {
  write_file(secret_path_, secret_, 0400);
}

std::vector<std::pair<std::string, std::string>> Handshake::variables() const {
  return {{kPortVariable, std::to_string(listener_.port())}, {kSecretFileVariable, secret_path_}};
}

// Drops the oldest silent caller if there are too many, but not before it has had time to answer.
bool Handshake::make_room() {
  if (callers_.size() < std::clamp<uint64_t>(descriptor_limit() / 8, 16, 1024)) return true;
  if (std::chrono::steady_clock::now() - callers_.front().challenged_at < kTimeToAnswer) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));  // The listener stays readable.
    return false;
  }
  callers_.erase(callers_.begin());
  return true;
}

void Handshake::challenge_caller() {
  Caller caller{listener_.accept()};
  if (!caller.socket) return;
  anyone_called_ = true;
  std::string challenge = random_bytes(39);
  for (char& digit : challenge) digit = static_cast<char>('0' + static_cast<unsigned char>(digit) % 10);
  const std::string digest = authentication_digest(secret_, challenge);
  append_message(caller.request, {.code = Code::kAuthenticationReq, .bytes = {digest, challenge}});
  append_message(caller.right_answer,
                 {.code = Code::kAuthenticationResp, .bytes = {authentication_digest(secret_, digest)}});
  send(caller.socket.get(), caller.request.data(), caller.request.size(), MSG_NOSIGNAL);
  callers_.push_back(std::move(caller));
}

// Closes the caller's socket if it cannot be the program.
bool Handshake::has_answered(Caller& caller) {
  char bytes[64];
  const ssize_t size = recv(caller.socket.get(), bytes, caller.right_answer.size() - caller.answer.size(), 0);
  if (size < 0 && errno == EAGAIN) return false;
  if (size > 0) {
    caller.answer.append(bytes, static_cast<size_t>(size));
    if (caller.answer.size() < caller.right_answer.size()) return false;
    if (same_digest(caller.answer, caller.right_answer)) return true;
  }
  if (last_refused_.second.empty()) last_refused_ = {caller.request, caller.answer};
  caller.socket.reset();
  return false;
}

std::vector<pollfd> Handshake::waits() const {
  std::vector<pollfd> fds = {{listener_.fd(), POLLIN, 0}};
  for (const Caller& caller : callers_) fds.push_back({caller.socket.get(), POLLIN, 0});
  return fds;
}

std::optional<Handshake::Caller> Handshake::admit(std::span<const pollfd> polled) {
  for (size_t i = 0; i < callers_.size(); ++i) {
    if (polled[i + 1].revents != 0 && has_answered(callers_[i]))
      return std::move(std::exchange(callers_, {})[i]);
  }
  std::erase_if(callers_, [](const Caller& caller) { return !caller.socket; });
  if (polled[0].revents != 0 && make_room()) challenge_caller();
  return std::nullopt;
}

Fd Handshake::complete(Child& child) {
  for (std::vector<pollfd> fds; child.wait_for(fds = waits());) {
    std::optional<Caller> program = admit(fds);
    if (!program) continue;
    child.record(Channel::kDown, program->request);
    child.record(Channel::kUp, program->answer);
    child.also_watch(listener_.fd(), [this] { listener_.accept(); });
    return std::move(program->socket);
  }
  fail(child);
}

void Handshake::fail(Child& child) const {
  const int code = child.wait_for_end().code;
  if (code > 128 && code < 128 + NSIG) child.fail("the program died before it had authenticated");
  if (!anyone_called_) {
    const bool ended_well = code <= 1;
    std::vector<std::string> causes;
    if (ended_well) {
      causes.emplace_back(
          "is it a Pipes program, or a Streaming mapper? (A script that starts one must use bash: sh drops "
          "the variables that give the port)");
    }
    child.fail("the program ended without connecting to its parent", causes, ended_well);
  }
  child.record(Channel::kDown, last_refused_.first);
  child.record(Channel::kUp, last_refused_.second);
  const std::string reason =
      last_refused_.second.empty()
          ? "the program closed the connection after our AUTHENTICATION_REQ, so it refused our digest"
          : "the program's AUTHENTICATION_RESP had the wrong digest, so we refused it";
  const std::string advice =
      "its client library computes another digest, or read another secret. Rebuild it against this "
      "libhadooppipes";
  child.fail("authentication failed: " + reason, {advice}, true);
}

}  // namespace pipes
