#include "report/diff.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "conf/configuration.h"
#include "recording/counter_totals.h"
#include "recording/event_text.h"
#include "recording/secrets.h"

namespace pipes {
namespace {

using Values = std::map<std::string, std::string>;

bool matters(Code code) {
  using enum Code;
  constexpr Code kIgnored[] = {kAuthenticationReq, kAuthenticationResp, kSetJobConf,      kStatus,
                               kProgress,          kRegisterCounter,    kIncrementCounter};
  return std::ranges::count(kIgnored, code) == 0;
}

// The framework's ids, folders and times.
bool varies_by_run(std::string_view key) {
  constexpr std::string_view kEndings[] = {
      ".id",  "dir",        ".jar",           ".local.files",     ".local.archives",
      "file", "timestamps", "submithostname", "submithostaddress"};
  return (key.starts_with("mapreduce.") || key.starts_with("mapred.") || key.starts_with("pipes.") ||
          key == keys.job_local_dir.name) &&
         std::ranges::any_of(kEndings, [&](std::string_view ending) { return key.ends_with(ending); });
}

bool are_equal(const WireEvent& a, const WireEvent& b) {
  return a.kind == b.kind && a.channel == b.channel && a.bytes == b.bytes;
}

class Side {
 public:
  explicit Side(std::unique_ptr<Recording> recording)
      : conversation_(in_channel_order(std::move(recording))), counters_(conversation_.recording().header) {}

  const Recording& recording() const { return conversation_.recording(); }

  // Moves to the next event that matters, in the directions that are compared. Stderr goes with up.
  void advance(bool with_down, bool with_up) {
    while ((event = conversation_.next()) != nullptr) {
      if (with_up) counters_.see(*event);
      if (event->kind == WireEvent::kEnd || !(event->channel == Channel::kDown ? with_down : with_up))
        continue;
      if (event->channel == Channel::kStderr) continue;
      if (event->kind == WireEvent::kMessage ? matters(event->message.code)
                                             : recording().header.protocol == Protocol::kStreaming)
        return;
    }
  }

  void throw_if_cut_here() const {
    if (event == nullptr) conversation_.throw_any_fault();
  }

  // What it has in `channel`, whose events come before those of the later channels.
  std::string describe_event_in(Channel channel) const {
    if (event == nullptr || event->channel != channel) return "nothing more";
    return fmt::format("{} (at byte {})", describe_briefly(*event, conversation_), event->offset);
  }

  Values counters() const {
    Values values;
    const Counters totals = counters_.totals();
    for (const auto& [group, sums] : totals.groups()) {
      for (const auto& [name, sum] : sums)
        values[quote_bytes(group) + " " + quote_bytes(name)] = std::to_string(sum);
    }
    return values;
  }

  Values settings() const {
    Values values;
    for (const auto& [key, value] : conversation_.facts().settings) {
      if (!varies_by_run(current_name_of(key))) values[key] = value;
    }
    return values;
  }

  const WireEvent* event = nullptr;

 private:
  Conversation conversation_;
  CounterTotals counters_;
};

// The first name that has another value, or none, in one of the two.
std::optional<std::string> first_unequal(const Values& a, const Values& b) {
  const auto [in_a, in_b] = std::mismatch(a.begin(), a.end(), b.begin(), b.end());
  if (in_a == a.end()) return in_b == b.end() ? std::nullopt : std::optional(in_b->first);
  return in_b == b.end() ? in_a->first : std::min(in_a->first, in_b->first);
}

class Differ {
 public:
  Differ(std::unique_ptr<Recording> a, std::unique_ptr<Recording> b, Comparison how)
      : a_(std::move(a)), b_(std::move(b)), how_(how) {}

  std::optional<std::string> run() {
    const Recording& a = a_.recording();
    const Recording& b = b_.recording();
    const bool both_have_down = a.has_down && b.has_down && !how_.uplinks_only;
    if (!both_have_down && !(a.has_up && b.has_up))
      throw UsageError("{} and {} have no direction in common", a.name, b.name);

    if (auto difference = compare_events(both_have_down, a.has_up && b.has_up)) return difference;
    if (how_.first_is_unfinished) return std::nullopt;
    if (const auto name = first_unequal(a_.counters(), b_.counters())) {
      return report("the totals of the counter " + *name, [&](const Side& side) {
        const Values totals = side.counters();
        return totals.contains(*name) ? totals.at(*name) : "no such counter";
      });
    }
    const auto ending = [](const Side& side) {
      return describe_end(side.recording().end.value_or(DumpEnd()));
    };
    if (a.header.protocol == Protocol::kStreaming && ending(a_) != ending(b_))
      return report("the ends", ending);

    const auto key = both_have_down ? first_unequal(a_.settings(), b_.settings()) : std::nullopt;
    if (!key) return std::nullopt;
    return report("the values of the setting " + printable(*key), [&](const Side& side) -> std::string {
      const Values values = side.settings();
      if (!values.contains(*key)) return "not set";
      return excerpt(quote_bytes(SecretMask().hide_in(ConfPairs{{*key, values.at(*key)}})[0].second));
    });
  }

 private:
  std::optional<std::string> compare_events(bool with_down, bool with_up) {
    do {
      a_.advance(with_down, with_up);
      b_.advance(with_down, with_up);
    } while (a_.event && b_.event && are_equal(*a_.event, *b_.event));
    if (how_.first_is_unfinished && (!a_.event || a_.event->kind == WireEvent::kData)) return std::nullopt;
    a_.throw_if_cut_here();
    b_.throw_if_cut_here();
    if (!a_.event && !b_.event) return std::nullopt;

    const auto is_in_down = [](const Side& side) {
      return side.event && side.event->channel == Channel::kDown;
    };
    const Channel channel = is_in_down(a_) || is_in_down(b_) ? Channel::kDown : Channel::kUp;
    return report(channel == Channel::kDown ? "the downlinks" : "the uplinks",
                  [&](const Side& side) { return side.describe_event_in(channel); });
  }

  std::string report(const std::string& what, const std::function<std::string(const Side&)>& describe) const {
    return fmt::format("{} differ\n< {}: {}\n> {}: {}\n", what, printable(a_.recording().name), describe(a_),
                       printable(b_.recording().name), describe(b_));
  }

  Side a_;
  Side b_;
  const Comparison how_;
};

}  // namespace

std::optional<std::string> first_difference(std::unique_ptr<Recording> a, std::unique_ptr<Recording> b,
                                            Comparison how) {
  return Differ(std::move(a), std::move(b), how).run();
}

}  // namespace pipes
