#include <algorithm>
#include <csignal>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"
#include "host/last_words.h"
#include "order/key_order.h"
#include "record/block.h"
#include "recording/conversation.h"
#include "recording/event_format.h"
#include "report/report.h"
#include "wire/crash_lines.h"
#include "wire/digest.h"

namespace pipes {
namespace {

struct Finding {
  std::string what;  // Up to any colon, it is the fault's kind.
  std::string cause;
  Channel channel = Channel::kDown;  // Needed only for a fault at the end of a direction.
};

constexpr size_t kMaxWordsBytes = 300;

using Verdict = std::optional<Finding>;

// What may follow `message` on the downlink, besides ABORT.
std::vector<Code> successors_of(const Message& message) {
  using enum Code;
  switch (message.code) {
    case kAuthenticationReq: return {kStart};
    case kStart: return {kSetJobConf};
    case kSetJobConf: return {kRunMap, kRunReduce};
    case kRunMap: return message.numbers[1] != 0 ? std::vector{kSetInputTypes} : std::vector<Code>();
    case kSetInputTypes:
    case kMapItem: return {kMapItem, kClose};
    case kRunReduce: return {kReduceKey, kClose};
    case kReduceKey: return {kReduceValue};
    case kReduceValue: return {kReduceValue, kReduceKey, kClose};
    default: return {};
  }
}

// Null if only a Java class could tell.
std::unique_ptr<KeyOrder> order_of_keys(const TaskFacts& facts) {
  if (facts.input.key == Type::kBytes && !facts.has_plain_shuffle_key()) return nullptr;
  try {
    Configuration conf;
    for (const auto& [key, value] : facts.settings) conf.set(key, value);
    return make_key_order(conf, facts.input.key);
  } catch (const UsageError&) {
    return nullptr;
  }
}

class Checker {
 public:
  Checker(Conversation& conversation, const std::optional<std::string>& secret)
      : conversation_(conversation), secret_(secret) {}

  std::optional<Fault> run() {
    for (const WireEvent* event; (event = conversation_.next()) != nullptr && !conversation_.fault();) {
      const Verdict fault = see(*event);
      if (!fault) continue;
      if (conversation_.finish_and_find_damage()) break;
      return describe(*fault, event->channel, event->offset);
    }
    conversation_.finish_and_find_damage();
    if (const auto& damage = conversation_.fault()) return Fault{"its bytes cannot be read", *damage};
    const Verdict fault = judge_end();
    if (!fault) return std::nullopt;
    return describe(*fault, fault->channel, sizes_[static_cast<int>(fault->channel)]);
  }

 private:
  Fault describe(const Finding& fault, Channel channel, uint64_t offset) const {
    return {fault.what.substr(0, fault.what.find(':')),
            fmt::format("{}: {}: {}\n  likely cause: {}", recording_.name, describe_place(channel, offset),
                        fault.what, fault.cause)};
  }

  Verdict see(const WireEvent& event) {
    if (event.kind == WireEvent::kEnd) return std::nullopt;
    sizes_[static_cast<int>(event.channel)] += event.bytes.size();
    if (event.channel == Channel::kStderr && is_plain_words(event.text(), recording_.header))
      see_words(event.text());
    if (event.kind != WireEvent::kMessage) return std::nullopt;
    return event.channel == Channel::kDown ? see_down(event.message) : see_up(event);
  }

  void see_words(std::string_view line) {
    if (!line.starts_with(kFramePrefix)) last_words_ = line.substr(0, kMaxWordsBytes);
    if (std::optional<std::string> report = sanitizer_report(line)) sanitizer_report_ = std::move(report);
  }

  std::string expected_down() const {
    std::vector<std::string> names;
    for (const Code code : expected_) names.emplace_back(type_of(code).name);
    return names.empty() ? "nothing more" : join(names, " or ");
  }

  Verdict see_down(const Message& message) {
    if (message.code != Code::kAbort && std::ranges::count(expected_, message.code) == 0) {
      return Finding{fmt::format("out of order: expected {} {}, got {}", expected_down(),
                                 last_down_ ? fmt::format("after {}", type_of(*last_down_).name) : "first",
                                 type_of(message.code).name),
                     "the parent does not follow the protocol, or the file was edited or starts late"};
    }
    if (last_down_ != message.code) expected_ = successors_of(message);
    last_down_ = message.code;

    if (message.code == Code::kStart && message.numbers[0] != 0) {
      return Finding{fmt::format("expected version 0, got {}", message.numbers[0]),
                     "the parent speaks a protocol that no child knows"};
    }
    if (message.code == Code::kRunReduce) order_ = order_of_keys(facts_);
    if (message.code == Code::kAuthenticationReq) return see_request(message.bytes[0], message.bytes[1]);
    return message.code == Code::kReduceKey ? see_reduce_key(message.bytes[0]) : std::nullopt;
  }

  Verdict see_request(std::string_view digest, std::string_view challenge) {
    request_digest_ = digest;
    if (!secret_ || digest == authentication_digest(*secret_, challenge)) return std::nullopt;
    const bool has_stray_end = digest == authentication_digest(trim(*secret_), challenge);
    return Finding{"the parent's digest is wrong for this secret",
                   has_stray_end
                       ? "the secret's file has a line end or a blank that the parent's secret lacks"
                       : "the parent has another secret, so a child with this one exits with code 255"};
  }

  Verdict see_reduce_key(std::string_view key) {
    if (!order_) return std::nullopt;
    if (Verdict fault = check_field("key", facts_.input.key, key)) return fault;
    std::swap(key_, last_key_);
    key_.bytes.clear();
    key_.bytes.append(key);
    key_.sort_key.clear();
    order_->append_sort_key(key_.bytes.view(), key_.sort_key);
    const bool is_after = last_key_.sort_key.view() <= key_.sort_key.view() && last_key_.bytes.view() != key;
    if (!std::exchange(has_seen_key_, true) || is_after) return std::nullopt;
    return Finding{
        fmt::format("unsorted reduce keys: {} comes after {}", show_key(key),
                    show_key(last_key_.bytes.view())),
        "the input was not sorted in the job's order (sort needs LC_ALL=C), or a combiner changed keys"};
  }

  std::string show_key(std::string_view key) const {
    const Message message{.code = Code::kReduceKey, .bytes = {key}};
    return excerpt(meaning_of(message, type_of(message.code).fields[0], facts_).value_or(quote_bytes(key)));
  }

  static Verdict check_field(std::string_view name, Type type, std::string_view content) {
    try {
      if (!is_byte_string(type)) check_content(type, content);
      return std::nullopt;
    } catch (const PermanentError& error) {
      return Finding{fmt::format("a {} of the wrong type: {}", name, error.what()),
                     "the job's key and value classes are not what the program writes"};
    }
  }

  Verdict see_up(const WireEvent& event) {
    const Message& message = event.message;
    const bool is_response = message.code == Code::kAuthenticationResp;
    if (is_done_ || (is_response && event.offset > 0)) {
      return Finding{fmt::format("out of order: {} comes {}", event.type_name(),
                                 is_done_ ? "after DONE" : "after another message"),
                     "two processes or threads share the child's connection"};
    }
    is_done_ = message.code == Code::kDone;
    if (event.offset == 0 && secret_ && request_digest_) {
      if (!is_response) return Finding{"the child sent no AUTHENTICATION_RESP", no_secret_cause()};
      if (message.bytes[0] != authentication_digest(*secret_, *request_digest_)) {
        return Finding{
            "the child's digest is wrong, and the parent's is right",
            "the child has another secret, or its Pipes library needs rebuilding for this OpenSSL"};
      }
    }
    if (!counters_.see(event)) {
      return Finding{fmt::format("unregistered counter: id {} is incremented", message.numbers[0]),
                     "the program made a Counter itself, or kept one that had been freed"};
    }
    return event.is(Code::kOutput) || event.is(Code::kPartitionedOutput) ? see_output(message) : std::nullopt;
  }

  Verdict see_output(const Message& message) {
    if (Verdict fault = check_field("key", facts_.output.key, message.bytes[0])) return fault;
    if (Verdict fault = check_field("value", facts_.output.value, message.bytes[1])) return fault;
    // With one reducer Hadoop's MapTask never asks the partitioner, so any number passes.
    const int64_t reducers = facts_.reducers.value_or(0);
    const int64_t partition = message.numbers[0];
    if (message.code == Code::kOutput || reducers <= 1) return std::nullopt;
    if (partition >= 0 && partition < reducers) return see_partition(message.bytes[0], partition);
    return Finding{fmt::format("partition out of range: expected 0 to {}, got {} for the key {}",
                               reducers - 1, partition, excerpt(quote_bytes(message.bytes[0]))),
                   partition < 0 ? "the partitioner takes the remainder of a negative hash"
                                 : "the partitioner ignores the number of reducers that it is given"};
  }

  Verdict see_partition(std::string_view key, int64_t partition) {
    constexpr size_t kMostKeys = 200'000;
    const uint64_t sum = checksum(key);
    if (partitions_.size() < kMostKeys) partitions_.try_emplace(sum, partition);
    const auto earlier = partitions_.find(sum);
    if (earlier == partitions_.end() || earlier->second == partition) return std::nullopt;
    return Finding{fmt::format("one key goes to two reducers: {} to {} and to {}", excerpt(quote_bytes(key)),
                               earlier->second, partition),
                   "the partitioner depends on more than the key, so no reducer sees all of its values"};
  }

  static std::string no_secret_cause() {
    return fmt::format("the child has no secret: {} is unset (dash drops it) or names no readable file",
                       kSecretFileVariable);
  }

  std::string how_it_ended() const {
    std::string text = recording_.end ? "the program " + describe_end(*recording_.end)
                                      : "the program threw, crashed or exited early; its stderr may say why";
    if (!last_words_.empty()) text += "\n  its last words: " + excerpt(last_words_, kMaxWordsBytes - 1);
    if (recording_.end && !recording_.end->failure.empty())
      text += "\n  the attempt's failure: " + excerpt(recording_.end->failure, 500);
    return text;
  }

  Finding judge_handshake() const {
    if (!last_down_) {
      return {"the child never connected",
              "it is no Pipes program, or was started through sh, which drops the port's variable; " +
                  how_it_ended()};
    }
    if (sizes_[1] > 0) {
      return {"the parent went no further than the handshake",
              "it refused the child's digest, which --secret can check; " + how_it_ended()};
    }
    const bool refused = recording_.end && recording_.end->exit_code == 255;
    return {"the child never answered AUTHENTICATION_REQ",
            refused ? "it refused the parent's digest, having another secret; " + how_it_ended()
                    : no_secret_cause() + "; or " + how_it_ended(),
            Channel::kUp};
  }

  Verdict judge_end() const {
    if (recording_.header.protocol == Protocol::kStreaming) {
      if (conversation_.has_command_succeeded()) return std::nullopt;
      return Finding{"the command failed", how_it_ended(), Channel::kUp};
    }
    if (recording_.has_up && !is_done_) {
      const bool is_in_handshake =
          recording_.has_down && last_down_.value_or(Code::kAuthenticationReq) == Code::kAuthenticationReq;
      return is_in_handshake ? judge_handshake()
                             : Finding{"it ends with no DONE", how_it_ended(), Channel::kUp};
    }
    if (last_down_ == Code::kAbort)
      return Finding{"it ends with ABORT",
                     "the parent failed or the job was killed; the parent's log says which"};
    if (recording_.has_down && !expected_.empty()) {
      return Finding{"cut short: expected " + expected_down(),
                     is_done_ ? "the child sent DONE before its input ended"
                              : "the file was cut, or the parent stopped sending when the task failed"};
    }
    if (recording_.end && !recording_.end->failure.empty())
      return Finding{"the attempt failed, though the messages are in order", how_it_ended(), Channel::kUp};
    if (sanitizer_report_)
      return Finding{"a sanitizer found a fault, though the task was done", *sanitizer_report_, Channel::kUp};
    // SIGKILL is how a parent ends a program that lingers.
    if (recording_.end && recording_.end->signal.value_or(SIGKILL) != SIGKILL)
      return Finding{"the program crashed after DONE", how_it_ended(), Channel::kUp};
    return std::nullopt;
  }

  Conversation& conversation_;
  const Recording& recording_ = conversation_.recording();
  const TaskFacts& facts_ = conversation_.facts();
  const std::optional<std::string>& secret_;
  uint64_t sizes_[3] = {};
  std::string last_words_;
  std::optional<std::string> sanitizer_report_;
  std::unordered_map<uint64_t, int64_t> partitions_;  // Of the first keys, by their checksums.

  std::vector<Code> expected_ = {Code::kAuthenticationReq};
  std::optional<Code> last_down_;
  std::optional<std::string> request_digest_;

  struct Key {
    Buffer bytes;
    Buffer sort_key;
  };
  std::unique_ptr<KeyOrder> order_;
  Key key_;
  Key last_key_;
  bool has_seen_key_ = false;

  CounterTotals counters_{recording_.header};
  bool is_done_ = false;
};

}  // namespace

std::optional<Fault> find_fault(Conversation& conversation, const std::optional<std::string>& secret) {
  return Checker(conversation, secret).run();
}

}  // namespace pipes
