#include <cstdio>
#include <vector>

#include "hadoop/StringUtils.hh"
#include "transport.h"
#include "wire/message.h"

namespace pipes::client {
namespace {

// The misspelling is that of Apache's TextUpwardProtocol, and scripts look for it.
constexpr std::pair<Code, std::string_view> kCommands[] = {
    {Code::kStart, "start"},
    {Code::kSetJobConf, "setJobConf"},
    {Code::kSetInputTypes, "setInputTypes"},
    {Code::kRunMap, "runMap"},
    {Code::kMapItem, "mapItem"},
    {Code::kRunReduce, "runReduce"},
    {Code::kReduceKey, "reduceKey"},
    {Code::kReduceValue, "reduceValue"},
    {Code::kClose, "close"},
    {Code::kAbort, "abort"},
    {Code::kOutput, "output"},
    {Code::kPartitionedOutput, "parititionedOutput"},
    {Code::kStatus, "status"},
    {Code::kProgress, "progress"},
    {Code::kDone, "done"},
    {Code::kRegisterCounter, "registerCounter"},
    {Code::kIncrementCounter, "incrCounter"},
};

const MessageType& down_type(const std::string& command) {
  for (const auto& [code, name] : kCommands) {
    if (name == command && type_of(code).direction() == Direction::kDown) return type_of(code);
  }
  throw Error("unknown command \"" + HadoopUtils::quoteString(command.substr(0, 40), "") + "\"");
}

// Fields are not unescaped, though output is escaped: Apache's TextProtocol does the same.
std::string to_binary(const std::vector<std::string>& words) {
  const MessageType& type = down_type(words[0]);
  const auto expect_fields = [&](size_t count) {
    if (words.size() - 1 == count) return;
    throw Error("expected " + std::to_string(count) + " tab-separated fields after " + words[0] + ", got " +
                std::to_string(words.size() - 1));
  };

  std::string bytes;
  if (type.code == Code::kSetJobConf && words.size() > 1) {
    const int count = HadoopUtils::toInt(words[1]);
    if (count < 0 || count % 2 != 0) throw Error("expected an even count of strings, got " + words[1]);
    expect_fields(1 + static_cast<size_t>(count));
    ConfPairs pairs;
    for (size_t i = 2; i < words.size(); i += 2) pairs.emplace_back(words[i], words[i + 1]);
    append_job_conf(bytes, pairs);
    return bytes;
  }

  expect_fields(type.fields.size());
  Message message{.code = type.code};
  const std::string* word = words.data();
  for (const Field& field : type.fields) {
    ++word;
    if (field.kind == Field::kBytes) {
      message.bytes[field.slot] = *word;
    } else {
      const bool is_flag = field.name.starts_with("piped_");
      message.numbers[field.slot] = is_flag ? HadoopUtils::toBool(*word) : HadoopUtils::toInt(*word);
    }
  }
  append_message(bytes, message);
  return bytes;
}

void append_line(std::string& text, const Message& message) {
  for (const auto& [code, name] : kCommands) {
    if (code == message.code) text += name;
  }
  const bool is_record = message.code == Code::kOutput || message.code == Code::kPartitionedOutput;
  for (const Field& field : type_of(message.code).fields) {
    text += '\t';
    if (field.kind == Field::kBytes) {
      const std::string bytes(message.bytes[field.slot]);
      text += is_record ? HadoopUtils::quoteString(bytes, "\t\n") : bytes;
    } else {
      text += field.kind == Field::kFloat ? std::to_string(message.progress)
                                          : std::to_string(message.numbers[field.slot]);
    }
  }
  text += '\n';
}

class TextTransport final : public Transport {
 public:
  size_t read(char* into, size_t capacity) override {
    if (sent_ == message_.size()) {
      const std::vector<std::string> words = read_words();
      if (words.empty()) return 0;
      try {
        message_ = to_binary(words);
      } catch (const Error& error) {
        throw Error("line " + std::to_string(lines_) + " of standard input: " + error.getMessage());
      }
      sent_ = 0;
    }
    const size_t size = message_.copy(into, capacity, sent_);
    sent_ += size;
    return size;
  }

  void write(std::string_view messages) override {
    std::string text;
    for (Message message; !messages.empty(); append_line(text, message))
      messages.remove_prefix(parse_any_message(Direction::kUp, messages, message).size);
    if (fwrite(text.data(), 1, text.size(), stdout) != text.size() || fflush(stdout) != 0)
      fail_with_errno("cannot write to", "standard output");
  }

  bool is_text() const override { return true; }

 private:
  // The next line, cut at its tabs. Empty at the end of the input.
  std::vector<std::string> read_words() {
    std::vector<std::string> words;
    size_t size = 0;
    for (int byte; (byte = getc_unlocked(stdin)) != EOF;) {
      if (words.empty()) words.emplace_back();
      if (byte == '\n') break;
      if (byte == '\t') {
        words.emplace_back();
      } else {
        words.back() += static_cast<char>(byte);
      }
      if (++size > kMaxMessageBytes || words.size() > 2 * kMaxConfPairs + 2)
        throw Error("a line of standard input is past the limit of 512 MiB or 1048576 pairs");
    }
    if (ferror(stdin) != 0) fail_with_errno("cannot read from", "standard input");
    if (words.empty() && lines_ == 0) {
      throw Error(std::string("there is no parent: ") + kPortVariable +
                  " is not set and standard input is empty. Run this program with pipes-submit or "
                  "pipes-child, and not through dash, which drops variables that have dots in their names");
    }
    ++lines_;
    return words;
  }

  std::string message_;
  size_t sent_ = 0;
  uint64_t lines_ = 0;
};

}  // namespace

std::unique_ptr<Transport> open_text_transport() { return std::make_unique<TextTransport>(); }

}  // namespace pipes::client
