#include "base/counters.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <memory_resource>
#include <mutex>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"

namespace pipes {

// Numbers the names of groups and of counters, and holds each once.
struct Counters::Names {
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Entry {
    std::string_view text() const { return {start, size}; }

    const char* start;
    uint32_t size;
    uint32_t group;  // kNone for a group's own name.
  };

  uint32_t& slot_of(uint32_t group, std::string_view text) {
    for (size_t at = std::hash<std::string_view>()(text) + group * size_t{0x9e3779b1};; ++at) {
      uint32_t& id = slots[at & (slots.size() - 1)];
      if (id == kNone || (entries[id].group == group && entries[id].text() == text)) return id;
    }
  }

  uint32_t id_of(uint32_t group, std::string_view text, size_t max_bytes) {
    if (const uint32_t id = slot_of(group, text); id != kNone) return id;
    if (bytes + text.size() + kBytesOfName > max_bytes) {
      throw LimitError("the names of the job's counters pass the limit of {} MiB, at \"{}\"", max_bytes >> 20,
                       excerpt(text, 60));
    }
    bytes += text.size() + kBytesOfName;
    auto* const copy = static_cast<char*>(texts.allocate(text.size() + 1, 1));
    entries.push_back({copy, static_cast<uint32_t>(text.copy(copy, text.size())), group});
    const auto last = static_cast<uint32_t>(entries.size() - 1);
    const bool is_full = entries.size() > slots.size() / 4 * 3;
    if (is_full) slots.assign(2 * slots.size(), kNone);
    for (uint32_t id = is_full ? 0 : last; id <= last; ++id)
      slot_of(entries[id].group, entries[id].text()) = id;
    return last;
  }

  CounterName name_of(uint32_t id) const { return {entries[entries[id].group].text(), entries[id].text()}; }

  std::mutex mutex;
  std::pmr::monotonic_buffer_resource texts;
  std::deque<Entry> entries;
  std::vector<uint32_t> slots = std::vector<uint32_t>(32, kNone);  // A hash table of places in `entries`.
  std::atomic<size_t> bytes = 0;
};

Counters::Counters() : names_(std::make_shared<Names>()) {}

int64_t& Counters::sum_at(uint32_t id) {
  Page& page = pages_[id / kPageSums];
  size_ += !page.is_used[id % kPageSums];
  page.is_used.set(id % kPageSums);
  return page.sums[id % kPageSums];
}

int64_t& Counters::sum_of(CounterName counter, size_t max_bytes) {
  std::string repaired;
  const std::lock_guard lock(names_->mutex);
  const uint32_t group = names_->id_of(Names::kNone, as_utf8(counter.group, repaired), max_bytes);
  return sum_at(names_->id_of(group, as_utf8(counter.name, repaired), max_bytes));
}

void Counters::add(const Counters& other, size_t max_bytes) {
  if (names_.use_count() == 1 && names_->bytes == 0 && other.names_->bytes <= max_bytes)
    names_ = other.names_;
  if (names_ != other.names_)
    return other.for_each([&](CounterName name, int64_t sum) { add_to(sum_of(name, max_bytes), sum); });
  for (const uint32_t id : other.ids()) add_to(sum_at(id), other.value_at(id));
}

std::optional<int64_t> Counters::find(CounterName counter) const {
  const std::lock_guard lock(names_->mutex);
  const uint32_t group = names_->slot_of(Names::kNone, counter.group);
  const uint32_t id = group == Names::kNone ? group : names_->slot_of(group, counter.name);
  const auto page = pages_.find(id / kPageSums);
  if (page == pages_.end() || !page->second.is_used[id % kPageSums]) return std::nullopt;
  return value_at(id);
}

std::vector<uint32_t> Counters::ids() const {
  std::vector<uint32_t> list;
  for (const auto& [number, page] : pages_) {
    for (uint32_t i = 0; i < kPageSums; ++i) {
      if (page.is_used[i]) list.push_back(number * kPageSums + i);
    }
  }
  return list;
}

void Counters::for_each(const Visit& visit, bool (*precedes)(CounterName, CounterName)) const {
  std::vector<uint32_t> list = ids();
  std::unique_lock lock(names_->mutex);
  std::ranges::sort(list, precedes, [&](uint32_t id) { return names_->name_of(id); });
  for (const uint32_t id : list) {
    const CounterName name = names_->name_of(id);
    lock.unlock();
    visit(name, value_at(id));
    lock.lock();
  }
}

std::string Counters::dump_in(const Json& object, int indent, ByteSink* overflow) const {
  const std::string frame = object.dump(indent, ' ', false, Json::error_handler_t::replace);
  const size_t place = frame.find("null", object.is_null() ? 0 : frame.find("\"counters\":"));
  const auto line = [&](int depth) { return indent < 0 ? "" : "\n" + std::string(depth * indent, ' '); };
  const auto key = [&](std::string_view name) { return Json(name).dump() + (indent < 0 ? ":" : ": "); };
  std::string text = frame.substr(0, place) + "{";
  if (overflow == nullptr) text.reserve(frame.size() + names_->bytes + 16 * size_);
  std::optional<std::string_view> group;
  for_each([&](CounterName counter, int64_t sum) {
    if (overflow != nullptr && text.size() > (64 << 10)) overflow->write(std::exchange(text, ""));
    if (group) text += group == counter.group ? "," : line(2) + "},";
    if (std::exchange(group, counter.group) != counter.group) text += line(2) + key(counter.group) + "{";
    text += line(3) + key(counter.name) + std::to_string(sum);
  });
  text += (group ? line(2) + "}" + line(1) : "") + "}" + frame.substr(place + 4);
  return text;
}

Json Counters::parse_from(std::string_view text, std::string_view what, bool is_whole) {
  return parse_json_object(text, what, [&](std::span<const std::string> path, const Json& value) {
    if (!is_whole && path[0] != "counters") return false;
    path = path.subspan(is_whole ? 0 : 1);
    if (path.size() == 2 ? !value.is_number() : !value.is_object())
      throw Error("expected counters in {}, got {}", what, excerpt(value.dump()));
    if (path.size() == 2) add({path[0], path[1]}, value.get<int64_t>());
    return !path.empty();
  });
}

}  // namespace pipes
