#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "task.h"
#include "wire/crash_lines.h"
#include "wire/digest.h"

namespace pipes::client {
namespace {

// Empty if there is none.
std::string read_secret() {
  const char* const path = std::getenv(kSecretFileVariable);
  if (path == nullptr) return "";
  FILE* const file = fopen(path, "rbe");
  if (file == nullptr) {
    fprintf(stderr, "Hadoop Pipes: cannot read the secret in %s: %s\n", path, std::strerror(errno));
    return "";
  }
  std::string secret(kMaxSecretBytes, '\0');
  secret.resize(fread(secret.data(), 1, secret.size(), file));
  fclose(file);
  return secret;
}

// Returns the first message after the handshake. With no secret, nothing is checked and nothing answered.
Message authenticate(Session& session) {
  const std::string secret = session.transport->is_text() ? "" : read_secret();
  const Message request = session.downlink.read();
  if (request.code != Code::kAuthenticationReq) {
    if (!secret.empty()) session.downlink.refuse(request, "AUTHENTICATION_REQ");
    return request;
  }
  if (!secret.empty()) {
    if (!same_digest(request.bytes[0], authentication_digest(secret, request.bytes[1]))) {
      // Not a return of false, which most programs turn into a status of 0. Parents look for both of these.
      fputs("Server failed to authenticate. Exiting: its digest was not made with this task's secret\n",
            stderr);
      std::exit(255);
    }
    const std::string response = authentication_digest(secret, request.bytes[0]);
    session.uplink.send({.code = Code::kAuthenticationResp, .bytes = {response}});
    session.uplink.flush();
  }
  return session.downlink.read();
}

// Nothing if the parent closes without asking for a task.
std::unique_ptr<Task> await_task(Session& session) {
  for (Message message = authenticate(session);; message = session.downlink.read()) {
    switch (message.code) {
      case Code::kStart:
        if (message.numbers[0] == 0) break;
        throw Error("the parent speaks protocol version " + std::to_string(message.numbers[0]) + ", not 0");
      case Code::kSetJobConf: session.conf.set(conf_pairs(message)); break;
      case Code::kSetInputTypes: session.set_input_types(message); break;
      case Code::kRunMap: return make_map_task(session, message);
      case Code::kRunReduce: return make_reduce_task(session, message);
      case Code::kClose: return nullptr;
      default: session.downlink.refuse(message, "RUN_MAP or RUN_REDUCE");
    }
  }
}

// A failed task's objects are never destroyed, since a destructor may publish half an output. They stay
// reachable, so that a leak checker has nothing to add to the real error.
struct AbandonOnFailure {
  ~AbandonOnFailure() {
    static auto* const abandoned = new (std::nothrow) std::vector<Task*>;
    if (task && abandoned != nullptr) abandoned->push_back(task.release());
  }

  std::unique_ptr<Task> task;
};

void run(Session& session, const HadoopPipes::Factory& factory) {
  AbandonOnFailure running{await_task(session)};
  if (running.task) {
    running.task->run(factory);
    session.reporter.send_pending();
    session.uplink.seal();
    running.task->delete_objects();  // Before DONE, because writers often flush only in their destructors.
    running.task.reset();
  }
  session.uplink.send_done();
}

// The status and the counters often say how far a failed task got.
void send_last_words(Session& session) {
  try {
    session.reporter.send_pending();
    session.uplink.flush();
  } catch (const Error&) {
    // The parent has gone, which may be why the task failed.
  }
}

}  // namespace
}  // namespace pipes::client

bool HadoopPipes::runTask(const Factory& factory) {
  std::unique_ptr<pipes::client::Session> session;
  const pipes::client::CrashReport crash_report;
  try {
    session = std::make_unique<pipes::client::Session>();
    pipes::client::run(*session, factory);
    return true;
  } catch (const HadoopUtils::Error& error) {
    // Before the connection closes, so that the parent finds the reason when it sees the end.
    crash_report.print_record();
    fputs((std::string(pipes::kExceptionPrefix) + error.getMessage() + "\n").c_str(), stderr);
    if (session) pipes::client::send_last_words(*session);
    return false;
  }
}
