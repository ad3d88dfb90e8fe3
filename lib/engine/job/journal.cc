#include "job/journal.h"

#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/log.h"
#include "base/text.h"
#include "record/block.h"

namespace pipes {
namespace {

constexpr int kJournalVersion = 1;

std::string journals_in(const JobFolder& folder) { return folder.path() + "/journals"; }

std::string host_name() {
  if (const char* const node = std::getenv("SLURMD_NODENAME")) return node;
  char name[256] = {};
  gethostname(name, sizeof name - 1);
  return name;
}

// Gives `take` the events in the whole lines from `offset` on, and moves it past them. A line that a kill cut
// short is skipped. NFS may show zeros where bytes are still on their way, so a line with one is waited for.
void read_events(const std::string& path, uint64_t& offset, const std::function<void(Json&)>& take) {
  const File file = File::open(path);
  std::string text;
  for (size_t got = 1; got > 0;) {
    const size_t had = text.size();
    text.resize(had + (size_t{64} << 10));
    got = file.read_at(offset + had, &text[had], text.size() - had);
    text.resize(had + got);
    size_t start = 0;
    for (size_t end; (end = text.find('\n', start)) != std::string::npos; start = end + 1) {
      const std::string_view line(&text[start], end - start);
      if (line.find('\0') != std::string_view::npos) return;
      offset += line.size() + 1;
      if (Json event = Json::parse(line, nullptr, false); event.contains("event")) take(event);
    }
    text.erase(0, start);
  }
}

void show(const Json& event) {
  const std::string message = bytes_from_json(event.at("message"));
  if (event.at("level") == "hazard") return warn_hazard(message, message);
  if (event.at("level") == "warning") return warn(message, message);
  log(event.at("level") == "task-output" ? Level::kTaskOutput : Level::kInfo, message);
}

}  // namespace

Journal::Journal(JobFolder& folder) : folder_(folder) {
  make_folders(journals_in(folder), 0700);
  folder.log_events_to(fmt::format("{}/{:016x}.jsonl", journals_in(folder), checksum(random_bytes(8))));
  folder.log_event("journal-started",
                   {{"version", kJournalVersion}, {"host", host_name()}, {"pid", getpid()}});
  set_log_writer([&folder](const LogRecord& record) {
    const char* const level = record.level == Level::kTaskOutput ? "task-output"
                              : record.level == Level::kInfo     ? "info"
                              : record.is_hazard                 ? "hazard"
                                                                 : "warning";
    folder.log_event("log", {{"level", level}, {"message", bytes_to_json(record.message)}});
  });
}

Journal::~Journal() {
  set_log_writer({});
  try {
    folder_.log_event("journal-ended", Json::object());
  } catch (const std::exception&) {
    // The line only spares the reader a look.
  }
}

JournalReader::JournalReader(JobFolder& folder, const Take& take) : folder_(folder) {
  make_folders(journals_in(folder), 0700);
  uint64_t offset = 0;
  read_events(folder.events_path(), offset, [&](const Json& event) {
    if (event.contains("journal")) ++positions_[event["journal"]].events_copied_before;
    take(event);
  });
}

void JournalReader::read(const Take& take) {
  for (const std::string& name : list_folder(journals_in(folder_))) {
    Position& position = positions_[name];
    if (position.has_ended || !name.ends_with(".jsonl")) continue;
    const std::string path = fmt::format("{}/{}", journals_in(folder_), name);
    try {
      read_events(path, position.offset, [&](Json& event) { take_event(name, position, event, take); });
    } catch (const Json::exception& error) {
      throw Error("{} is damaged: {}", path, error.what());
    }
  }
}

void JournalReader::take_event(const std::string& name, Position& position, Json& event, const Take& take) {
  const std::string kind = event["event"];
  if (kind == "journal-started") {
    position.host = event.at("host");
    if (event.at("version") != kJournalVersion) {
      throw Error("the journal {} from {} has format version {}; this release reads version {}", name,
                  printable(position.host), event["version"].dump(), kJournalVersion);
    }
  } else if (kind == "journal-ended") {
    position.has_ended = true;
  } else if (kind == "log") {
    if (position.events_copied_before == 0) show(event);
  } else if (position.events_copied_before > 0) {
    --position.events_copied_before;
  } else {
    event["journal"] = name;
    event["host"] = position.host;
    folder_.log_event(kind, event);
    take(event);
  }
}

}  // namespace pipes
