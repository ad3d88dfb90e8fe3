#include "slurm/journals.h"

#include "base/log.h"
#include "base/text.h"

namespace pipes {
namespace {

// Gives `take` the events in the whole lines from `offset` on, and moves it past them. A line that a kill cut
// short is skipped. NFS may show zeros where bytes are still on their way, so a line with one is waited for.
void read_events(const std::string& path, uint64_t& offset, const std::function<void(Event&)>& take) {
  const File file = File::open(path);
  std::string text;
  for (size_t got = 1; got > 0;) {
    const size_t had = text.size();
    text.resize(had + (size_t{64} << 10));
    got = file.read_at(offset + had, &text[had], text.size() - had);
    text.resize(had + got);
    size_t start = 0;
    for (size_t end; (end = text.find('\n', std::max(start, had))) != std::string::npos; start = end + 1) {
      const std::string_view line(&text[start], end - start);
      if (line.find('\0') != std::string_view::npos) return;
      offset += line.size() + 1;
      std::optional<Event> event;
      try {
        if (is_whole_event(line)) event = parse_event(line);
      } catch (const std::exception& error) {
        throw Error("cannot read {}: {}", path, excerpt(error.what()));
      }
      if (event) take(*event);
    }
    text.erase(0, start);
  }
}

void show(const event::Logged& logged) {
  if (logged.level == "hazard") return warn_hazard(logged.message, logged.message);
  if (logged.level == "warning") return warn(logged.message, logged.message);
  log(logged.level == "task-output" ? Level::kTaskOutput : Level::kInfo, logged.message);
}

}  // namespace

JournalReader::JournalReader(const JobFolder& folder, const Take& recall)
    : folder_(folder.make_journals_folder()) {
  uint64_t offset = 0;
  read_events(folder.events_path(), offset, [&](const Event& event) {
    if (!event.journal.empty()) ++positions_[event.journal].events_copied_before;
    if (!event.journal.empty() || event.as<event::AttemptStopped>()) recall(event);
  });
}

void JournalReader::read(const Take& take) {
  for (const std::string& name : list_folder(folder_)) {
    Position& position = positions_[name];
    if (position.has_ended || !name.ends_with(".jsonl")) continue;
    read_events(fmt::format("{}/{}", folder_, name), position.offset, [&](Event& event) {
      if (const auto* started = event.as<event::JournalStarted>()) {
        position.host = started->host;
      } else if (event.as<event::JournalEnded>()) {
        position.has_ended = true;
      } else if (const auto* logged = event.as<event::Logged>()) {
        if (position.events_copied_before == 0) show(*logged);
      } else if (position.events_copied_before > 0) {
        --position.events_copied_before;
      } else {
        event.journal = name;
        event.host = position.host;
        take(event);
      }
    });
  }
}

}  // namespace pipes
