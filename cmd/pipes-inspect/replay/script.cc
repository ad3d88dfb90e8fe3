#include "replay/script.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "wire/message.h"

namespace pipes {
namespace {

struct Span {
  uint64_t start;
  uint64_t end;
};

// An opening, spans of a file, and a closing.
class ScriptSource final : public ByteSource {
 public:
  ScriptSource(std::string_view opening, const File& file, std::vector<Span> spans, std::string_view closing)
      : opening_(opening), file_(file), spans_(std::move(spans)), closing_(closing) {}

  size_t read(char* into, size_t capacity) override {
    size_t size = opening_.read(into, capacity);
    while (size < capacity && next_ < spans_.size()) {
      Span& span = spans_[next_];
      const size_t more = std::min<uint64_t>(capacity - size, span.end - span.start);
      if (file_.read_at(span.start, into + size, more) != more) throw Error("{} has shrunk", file_.name());
      size += more;
      if ((span.start += more) == span.end) ++next_;
    }
    return size + closing_.read(into + size, capacity - size);
  }

 private:
  StringSource opening_;
  const File& file_;
  std::vector<Span> spans_;
  size_t next_ = 0;
  StringSource closing_;
};

// A recorded setting may be there under its old names too, and keeps them.
ConfPairs with_settings(ConfPairs pairs, const Configuration::Entries& settings) {
  for (const auto& [key, value] : settings) {
    bool is_new = true;
    for (auto& pair : pairs) {
      if (current_name_of(pair.first) == key) pair.second = value;
      is_new = is_new && pair.first != key;
    }
    if (is_new) pairs.emplace_back(key, value);
  }
  return pairs;
}

}  // namespace

bool is_input_record(const WireEvent& event) {
  const bool is_streamed = event.kind == WireEvent::kLine || event.kind == WireEvent::kPair;
  return event.is(Code::kMapItem) || event.is(Code::kReduceValue) ||
         (is_streamed && event.channel == Channel::kDown);
}

Script::Script(std::unique_ptr<Recording> recording, const ScriptOptions& options) {
  Conversation conversation(std::move(recording));
  const Recording& recorded = conversation.recording();
  if (!recorded.has_down) throw PermanentError("{} has no downlink to play", recorded.name);
  header = recorded.header;
  header.settings.erase(std::string(keys.dump_direction.name));
  const bool is_pipes = header.protocol == Protocol::kPipes;

  OutputBuffer output(records_);
  bool has_task = !is_pipes;
  while (const WireEvent* event = conversation.next()) {
    if (is_input_record(*event)) {
      add_record(event->bytes, options.is_indexed, output);
    } else if (event->is(Code::kReduceKey)) {
      unwritten_key_ = event->bytes;
    } else if (event->kind == WireEvent::kMessage && event->channel == Channel::kDown) {
      add_opening(*event, options);
      has_task = has_task || event->is(Code::kRunMap) || event->is(Code::kRunReduce);
    }
    has_finished = has_finished || event->is(Code::kDone);
  }
  output.flush();
  if (conversation.finish_and_find_damage()) conversation.throw_any_fault();
  if (!has_task) {
    conversation.throw_any_fault();
    throw PermanentError(
        "{} ends before RUN_MAP or RUN_REDUCE, so it has no task to play; pipes-inspect check may say why",
        recorded.name);
  }
  if (conversation.fault()) warn("script", *conversation.fault() + ". Playing what is whole");
  if (!options.input_path.empty() && !reads_own_input)
    throw UsageError("--input is for a map with its own reader, and {} holds the records", recorded.name);

  header.role = conversation.facts().role.value_or(header.role);
  has_uplink = recorded.has_up;
  ending = recorded.end;
  if (is_pipes && !reads_own_input) append_message(closing_, {.code = Code::kClose});
  if (is_pipes) return;
  has_finished = conversation.has_command_succeeded();
  for (const auto& [key, value] : options.settings) header.settings[key] = value;
}

void Script::add_opening(const WireEvent& event, const ScriptOptions& options) {
  switch (event.message.code) {
    case Code::kAuthenticationReq:
    case Code::kClose:
    case Code::kAbort: break;
    case Code::kRunMap: add_map_task(event.message, options.input_path); break;
    case Code::kSetJobConf: {
      Configuration::Entries changed = options.settings;
      for (auto& [key, value] : changed) value = from_literal(value);
      append_job_conf(opening_, with_settings(conf_pairs(event.message), changed));
      break;
    }
    default: opening_ += event.bytes;
  }
}

void Script::add_map_task(Message message, const std::string& input_path) {
  reads_own_input = message.numbers[1] == 0;
  const std::optional<FileSplit> split = parse_file_split(message.bytes[0]);
  std::string moved;
  if (!input_path.empty()) {
    if (!split) throw UsageError("--input cannot replace the recorded split, which is no file's");
    moved = serialize_file_split({"file:" + absolute_path(input_path), split->start, split->length});
    message.bytes[0] = moved;
  } else if (reads_own_input && split &&
             !(split->uri.starts_with("file:") && is_visible(std::string(split->uri.substr(5))))) {
    warn("split", fmt::format("the program is to read {} itself, which is no file here; --input names a copy",
                              excerpt(split->uri)));
  }
  append_message(opening_, message);
}

void Script::add_record(std::string_view bytes, bool is_indexed, OutputBuffer& output) {
  if (!unwritten_key_.empty()) {
    if (is_indexed) groups_.push_back({record_count, records_bytes_});
    output.write(unwritten_key_);
    records_bytes_ += unwritten_key_.size();
    unwritten_key_.clear();
  }
  if (is_indexed) starts_.push_back(records_bytes_);
  output.write(bytes);
  records_bytes_ += bytes.size();
  ++record_count;
}

std::unique_ptr<ByteSource> Script::open() const {
  return std::make_unique<ScriptSource>(opening_, records_, std::vector<Span>{{0, records_bytes_}}, closing_);
}

std::unique_ptr<ByteSource> Script::open(const Selection& selection) const {
  // The first group that starts after `record`.
  const auto group_after = [&](uint64_t record) {
    return std::ranges::upper_bound(groups_, record, {}, &Group::first_record);
  };
  std::vector<Span> spans;
  auto previous = groups_.begin();
  for (const auto [first, end] : selection) {
    if (const auto next = group_after(first); next != previous)
      spans.push_back({next[-1].key_offset, starts_[next[-1].first_record]});
    previous = group_after(end - 1);
    const bool ends_group = previous != groups_.end() && previous->first_record == end;
    const uint64_t next_start = end < record_count ? starts_[end] : records_bytes_;
    spans.push_back({starts_[first], ends_group ? previous->key_offset : next_start});
  }
  return std::make_unique<ScriptSource>(opening_, records_, std::move(spans), closing_);
}

}  // namespace pipes
