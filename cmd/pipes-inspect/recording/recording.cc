#include "recording/recording.h"

#include <algorithm>
#include <exception>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "recording/task_facts.h"
#include "wire/message.h"

namespace pipes {
namespace {

constexpr size_t kChunkBytes = size_t{256} << 10;

// A file or a pipe whose first bytes can be seen before they are read.
class Input final : public ByteSource {
 public:
  enum class Kind { kEmpty, kDown, kUp, kDump, kCapture };

  Input(const std::string& path, RecordingOptions options)
      : file_(File::open(path)), options_(std::move(options)) {
    if (file_.is_terminal()) throw UsageError("{} is a terminal, and a recording was expected", name());
    for (char byte; start_.size() < 4 && read_file(&byte, 1) == 1;) start_ += byte;
    kind = kind_of_start();
  }

  size_t read(char* into, size_t capacity) override {
    if (start_.empty()) return read_file(into, capacity);
    const size_t size = start_.copy(into, capacity);
    start_.erase(0, size);
    return size;
  }

  const std::string& name() const { return file_.name(); }
  bool is_raw() const { return kind <= Kind::kUp; }

  Kind kind;

 private:
  size_t read_file(char* into, size_t capacity) {
    if (options_.before_read) options_.before_read();
    size_t size = 0;
    while ((size = file_.read(into, capacity)) == 0 && options_.await_more && options_.await_more()) {
    }
    return size;
  }

  Kind kind_of_start() const {
    if (start_.empty()) return Kind::kEmpty;
    if (kDumpMagic.starts_with(start_)) return Kind::kDump;
    if (is_capture(start_)) return Kind::kCapture;
    for (const MessageType& type : message_types()) {
      if (static_cast<char>(type.code) == start_[0])
        return type.direction() == Direction::kDown ? Kind::kDown : Kind::kUp;
    }
    // With one byte wrong it may be a damaged dump, which its reader can tell.
    if (std::inner_product(start_.begin(), start_.end(), kDumpMagic.begin(), 0, std::plus(),
                           std::equal_to()) == 3)
      return Kind::kDump;
    throw PermanentError("{} is not a dump, a packet capture or raw Pipes traffic: it starts with \"{}\"",
                         name(), printable(start_));
  }

  File file_;
  RecordingOptions options_;
  std::string start_;
};

class DumpRecording final : public Recording {
 public:
  explicit DumpRecording(std::unique_ptr<Input> input)
      : input_(std::move(input)), reader_(*input_, input_->name()) {
    name = input_->name();
    header = reader_.header();
    is_dump = has_times = true;
    if (const auto only = recorded_setting(header.settings, keys.dump_direction); !only.empty())
      (only == "down" ? has_up : has_down) = false;
  }

  std::optional<DumpChunk> read() override {
    if (auto chunk = reader_.read()) return chunk;
    end = reader_.end();
    end_time_us = reader_.time_us();
    if (end) return std::nullopt;
    throw Error("{} is cut short at byte {}: its task is still running, or what recorded it was killed", name,
                reader_.bytes_read());
  }

 private:
  std::unique_ptr<Input> input_;
  DumpReader reader_;
};

class RawRecording final : public Recording {
 public:
  // `second` may be null. An empty file is whichever direction the other is not.
  RawRecording(std::unique_ptr<Input> first, std::unique_ptr<Input> second) {
    if (first->kind == Input::Kind::kEmpty && !second) throw PermanentError("{} is empty", first->name());
    name = second ? first->name() + " and " + second->name() : first->name();
    if (first->kind == Input::Kind::kUp || (second && second->kind == Input::Kind::kDown)) first.swap(second);
    has_down = first != nullptr;
    has_up = second != nullptr;
    inputs_[0] = std::move(first);
    inputs_[1] = std::move(second);
  }

  std::optional<DumpChunk> read() override {
    for (const Channel channel : {Channel::kDown, Channel::kUp}) {
      std::unique_ptr<Input>& input = inputs_[static_cast<int>(channel)];
      if (const size_t size = input ? input->read(buffer_.data(), buffer_.spare()) : 0)
        return DumpChunk{channel, 0, {buffer_.data(), size}};
      input.reset();
    }
    return std::nullopt;
  }

 private:
  std::unique_ptr<Input> inputs_[2];
  Buffer buffer_{kChunkBytes};
};

class OrderedRecording final : public Recording {
 public:
  explicit OrderedRecording(std::unique_ptr<Recording> source)
      : Recording(*source), source_(std::move(source)) {
    has_times = false;
  }

  std::optional<DumpChunk> read() override {
    while (const std::optional<DumpChunk> chunk = read_source()) {
      if (chunk->channel == Channel::kDown) return chunk;
      std::optional<File>& file = waiting_[static_cast<int>(chunk->channel)];
      if (!file) file = File::temporary(default_temporary_folder());
      file->write(chunk->bytes);
    }
    for (const Channel channel : {Channel::kUp, Channel::kStderr}) {
      std::optional<File>& file = waiting_[static_cast<int>(channel)];
      if (!file) continue;
      if (const size_t size = file->read_at(offset_, buffer_.data(), buffer_.spare())) {
        offset_ += size;
        return DumpChunk{channel, 0, {buffer_.data(), size}};
      }
      file.reset();
      offset_ = 0;
    }
    if (error_) std::rethrow_exception(error_);
    return std::nullopt;
  }

 private:
  // An error waits too, until all that came before it has been given.
  std::optional<DumpChunk> read_source() {
    if (!source_) return std::nullopt;
    try {
      if (auto chunk = source_->read()) return chunk;
      end = source_->end;
    } catch (const Error&) {
      error_ = std::current_exception();
    }
    source_.reset();
    return std::nullopt;
  }

  std::unique_ptr<Recording> source_;
  std::optional<File> waiting_[3];
  uint64_t offset_ = 0;
  Buffer buffer_{kChunkBytes};
  std::exception_ptr error_;
};

// So that `*.down *.up` does not pair the last of one kind with the first of the other.
std::vector<std::string> with_namesakes_together(std::vector<std::string> paths) {
  constexpr std::string_view kDown = ".down";
  for (auto path = paths.begin(); path != paths.end(); ++path) {
    if (!path->ends_with(kDown)) continue;
    const auto up = std::find(path, paths.end(), path->substr(0, path->size() - kDown.size()) + ".up");
    if (up != paths.end()) std::rotate(path + 1, up, up + 1);
  }
  return paths;
}

}  // namespace

void for_each_recording(const std::vector<std::string>& paths, const RecordingOptions& options,
                        const std::function<void(std::unique_ptr<Recording>)>& take) {
  std::unique_ptr<Input> raw;  // It waits to see whether the next file is its other half.
  for (const std::string& path : with_namesakes_together(paths)) {
    auto input = std::make_unique<Input>(path, options);
    if (raw && input->is_raw() && input->kind != raw->kind) {
      take(std::make_unique<RawRecording>(std::exchange(raw, nullptr), std::move(input)));
      continue;
    }
    if (raw) take(std::make_unique<RawRecording>(std::exchange(raw, nullptr), nullptr));
    if (input->is_raw()) {
      raw = std::move(input);
    } else if (input->kind == Input::Kind::kDump) {
      take(std::make_unique<DumpRecording>(std::move(input)));
    } else {
      const std::string name = input->name();
      take(open_capture(std::move(input), name, options.port));
    }
  }
  if (raw) take(std::make_unique<RawRecording>(std::move(raw), nullptr));
}

std::vector<std::unique_ptr<Recording>> open_recordings(const std::vector<std::string>& paths,
                                                        const RecordingOptions& options, size_t count) {
  std::vector<std::unique_ptr<Recording>> recordings;
  for_each_recording(paths, options, [&](auto recording) { recordings.push_back(std::move(recording)); });
  if (recordings.size() != count) {
    throw UsageError("expected {}, got {} (a downlink and an uplink side by side are one)",
                     count_of(count, "recording"), recordings.size());
  }
  return recordings;
}

std::unique_ptr<Recording> open_recording(const std::vector<std::string>& paths,
                                          const RecordingOptions& options) {
  return std::move(open_recordings(paths, options, 1)[0]);
}

std::unique_ptr<Recording> in_channel_order(std::unique_ptr<Recording> recording) {
  if (!recording->has_times) return recording;
  return std::make_unique<OrderedRecording>(std::move(recording));
}

}  // namespace pipes
