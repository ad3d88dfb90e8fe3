#include "task/handshake.h"

#include <sys/socket.h>

#include "wire/base64.h"
#include "wire/digest.h"
#include "wire/message.h"

namespace pipes {
namespace {

// Beyond this the oldest silent caller is dropped. The program answers at once, so it is never the oldest for
// long.
constexpr size_t kMaxCallers = 32;

}  // namespace

struct Handshake::Caller {
  Fd socket;
  std::string request;
  std::string right_answer;
  std::string answer;
};

Handshake::Handshake(Attempt& attempt)
    : secret_(to_base64(random_bytes(24))), secret_path_(attempt.temporary_folder() + "/jobTokenPassword") {
  write_file(secret_path_, secret_, 0400);
}

std::vector<std::pair<std::string, std::string>> Handshake::variables() const {
  return {{kPortVariable, std::to_string(listener_.port())}, {kSecretFileVariable, secret_path_}};
}

void Handshake::challenge_callers(std::vector<Caller>& callers) {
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
  if (callers.size() == kMaxCallers) callers.erase(callers.begin());
  callers.push_back(std::move(caller));
}

// Closes the caller's socket if it never will.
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

Fd Handshake::complete(Child& child) {
  std::vector<Caller> callers;
  while (true) {
    std::vector<pollfd> fds;
    for (const Caller& caller : callers) fds.push_back({caller.socket.get(), POLLIN, 0});
    fds.push_back({listener_.fd(), POLLIN, 0});
    if (!child.wait_for(fds)) break;

    for (size_t i = 0; i < callers.size(); ++i) {
      if (fds[i].revents == 0 || !has_answered(callers[i])) continue;
      child.record(Channel::kDown, callers[i].request);
      child.record(Channel::kUp, callers[i].answer);
      child.also_watch(listener_.fd(), [this] { listener_.accept(); });
      return std::move(callers[i].socket);
    }
    std::erase_if(callers, [](const Caller& caller) { return !caller.socket; });
    if (fds.back().revents != 0) challenge_callers(callers);
  }
  fail(child);
}

void Handshake::fail(Child& child) const {
  if (!anyone_called_) {
    const bool ended_well = child.wait_for_end().code <= 1;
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
  child.fail(
      !last_refused_.second.empty()
          ? "authentication failed: the program's AUTHENTICATION_RESP had the wrong digest, so we refused it"
          : "authentication failed: the program closed the connection after our AUTHENTICATION_REQ, so it "
            "refused our digest",
      {"its client library computes another digest, or read another secret. Rebuild it against this "
       "libhadooppipes"},
      true);
}

}  // namespace pipes
