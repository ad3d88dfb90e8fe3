#include <algorithm>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "recording/event_format.h"
#include "recording/secrets.h"
#include "replay/pattern.h"
#include "report/report.h"

namespace pipes {
namespace {

std::vector<std::string_view> parse_types(const std::vector<std::string>& lists) {
  const std::vector<std::string_view> names = event_type_names();
  std::vector<std::string_view> types;
  for (const std::string& list : lists) {
    for (const std::string_view word : split(list, ",")) {
      const auto found = std::ranges::find(names, to_lower(word), to_lower);
      if (found == names.end()) {
        throw UsageError("{} is not a type; the types are {}", shell_quote(word),
                         join({names.begin(), names.end()}, ", "));
      }
      types.push_back(*found);
    }
  }
  return types;
}

// Whether no more is to come in a file that has no end marker of its own.
bool is_last_message(const WireEvent& event, const Recording& recording) {
  if (recording.is_dump) return false;
  if (recording.has_up) return event.is(Code::kDone);
  return event.is(Code::kClose) || event.is(Code::kAbort) ||
         (event.is(Code::kRunMap) && event.message.numbers[1] == 0);
}

class EventPrinter {
 public:
  EventPrinter(const DecodeOptions& options, ByteSink& sink)
      : options_(options), types_(parse_types(options.types)), output_(sink) {
    if (!options.pattern.empty()) pattern_.emplace(options.pattern);
  }

  void run(const std::vector<std::string>& paths) {
    RecordingOptions reading{.port = options_.port, .before_read = [&] { output_.flush(); }};
    if (options_.follow) {
      if (paths.size() != 1) throw UsageError("--follow takes one file");
      if (is_regular_file(paths[0])) reading.await_more = [&] { return await_more(); };
    }
    for_each_recording(paths, reading, [&](std::unique_ptr<Recording> recording) {
      const size_t its_files = !recording->has_times && recording->has_down && recording->has_up ? 2 : 1;
      file_ = paths.size() > its_files ? recording->name : "";
      if (options_.json && !options_.times && !options_.follow)
        recording = in_channel_order(std::move(recording));
      Conversation conversation(std::move(recording));
      conversation.show_then_throw_any_fault([&] {
        write_all(conversation);
        output_.flush();
      });
    });
  }

 private:
  bool await_more() const {
    if (!is_over_) std::this_thread::sleep_for(std::chrono::milliseconds(100));
    return !is_over_;
  }

  void write_all(Conversation& conversation) {
    const Recording& recording = conversation.recording();
    const bool is_filtered = pattern_ || !types_.empty() || !options_.direction.empty();
    if (!options_.json && !file_.empty()) output_.write("# " + printable(file_) + '\n');
    if (!options_.json && !is_filtered && recording.is_dump)
      output_.write("# " + describe_attempt(recording) + '\n');
    if (!options_.json && options_.settings && recording.header.protocol == Protocol::kStreaming)
      write_settings({recording.header.settings.begin(), recording.header.settings.end()});

    while (const WireEvent* event = conversation.next()) {
      is_over_ = is_over_ || is_last_message(*event, recording);
      if (!passes_filters(*event, conversation)) continue;
      if (options_.json) {
        output_.write(to_json_line(*event, recording, options_.times && recording.has_times, file_));
      } else {
        write_text(*event, conversation);
      }
    }
  }

  bool passes_filters(const WireEvent& event, const Conversation& conversation) const {
    if (!options_.direction.empty() && options_.direction != event.direction_name()) return false;
    if (!types_.empty() && std::ranges::count(types_, event.type_name()) == 0) return false;
    if (!pattern_) return true;
    if (event.kind == WireEvent::kEnd || event.kind == WireEvent::kPair)
      return pattern_->is_in(describe_fields(event, conversation));
    if (event.kind != WireEvent::kMessage) return pattern_->is_in(event.text());

    const Message& message = event.message;
    return std::ranges::any_of(type_of(message.code).fields, [&](const Field& field) {
      if (field.kind == Field::kConf) return !matching_settings(conf_pairs(message)).empty();
      if (field.kind != Field::kBytes) return false;
      const std::optional<std::string> meaning = meaning_of(message, field, conversation.facts());
      return pattern_->is_in(meaning ? *meaning : message.bytes[field.slot]);
    });
  }

  // As KEY=VALUE, sorted.
  std::vector<std::string> matching_settings(const ConfPairs& pairs) const {
    const SecretMask::Settings shown = options_.secrets || options_.json
                                           ? SecretMask::Settings(pairs.begin(), pairs.end())
                                           : SecretMask().hide_in(pairs);
    std::vector<std::string> lines;
    for (const auto& [key, value] : shown) {
      std::string line = fmt::format("{}={}", key, value);
      if (!pattern_ || pattern_->is_in(line)) lines.push_back(std::move(line));
    }
    std::sort(lines.begin(), lines.end());
    return lines;
  }

  void write_text(const WireEvent& event, const Conversation& conversation) {
    constexpr std::string_view kColours[] = {"\x1b[36m", "\x1b[32m", "\x1b[33m", "\x1b[1m"};
    const bool is_end = event.kind == WireEvent::kEnd;
    const std::string time =
        conversation.recording().has_times
            ? fmt::format("{}.{:06}", event.time_us / 1'000'000, event.time_us % 1'000'000)
            : "-";
    const std::string fields = describe_fields(event, conversation);
    output_.write(fmt::format("{:>11} {}{:<6} {:>10} {:<{}}{}{}\n", time,
                              options_.colour ? kColours[is_end ? 3 : static_cast<int>(event.channel)] : "",
                              event.direction_name(), is_end ? "-" : std::to_string(event.offset),
                              event.type_name(), fields.empty() ? 1 : 20, options_.colour ? "\x1b[m" : "",
                              fields));
    if (event.is(Code::kSetJobConf) && (options_.settings || pattern_))
      write_settings(conf_pairs(event.message));
  }

  void write_settings(const ConfPairs& pairs) {
    for (const std::string& line : matching_settings(pairs))
      output_.write(fmt::format("{:32}{}\n", "", printable(line)));
  }

  const DecodeOptions& options_;
  const std::vector<std::string_view> types_;
  std::optional<Pattern> pattern_;
  OutputBuffer output_;
  std::string file_;  // The recording's name, if there are several.
  bool is_over_ = false;
};

}  // namespace

std::vector<std::string_view> event_type_names() {
  std::vector<std::string_view> names;
  for (const MessageType& type : message_types()) names.push_back(type.name);
  for (const WireEvent::Kind kind : {WireEvent::kLine, WireEvent::kPair, WireEvent::kData, WireEvent::kEnd})
    names.push_back(WireEvent{.kind = kind}.type_name());
  return names;
}

void decode(const std::vector<std::string>& paths, const DecodeOptions& options, ByteSink& sink) {
  EventPrinter(options, sink).run(paths);
}

}  // namespace pipes
