#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"

namespace pipes {

struct CounterName {
  std::string_view group;
  std::string_view name;
};

// The counters that Hadoop keeps itself, spelt as in its table, trailing blanks included.
namespace counter {
inline constexpr std::string_view kJob = "Job Counters ";
inline constexpr std::string_view kFramework = "Map-Reduce Framework";
inline constexpr CounterName kFailedMaps{kJob, "Failed map tasks"};
inline constexpr CounterName kFailedReduces{kJob, "Failed reduce tasks"};
inline constexpr CounterName kLaunchedMaps{kJob, "Launched map tasks"};
inline constexpr CounterName kLaunchedReduces{kJob, "Launched reduce tasks"};
inline constexpr CounterName kMapInputRecords{kFramework, "Map input records"};
inline constexpr CounterName kMapOutputRecords{kFramework, "Map output records"};
inline constexpr CounterName kMapOutputBytes{kFramework, "Map output bytes"};
inline constexpr CounterName kCombineInputRecords{kFramework, "Combine input records"};
inline constexpr CounterName kCombineOutputRecords{kFramework, "Combine output records"};
inline constexpr CounterName kReduceInputGroups{kFramework, "Reduce input groups"};
inline constexpr CounterName kReduceShuffleBytes{kFramework, "Reduce shuffle bytes"};
inline constexpr CounterName kReduceInputRecords{kFramework, "Reduce input records"};
inline constexpr CounterName kReduceOutputRecords{kFramework, "Reduce output records"};
inline constexpr CounterName kSpilledRecords{kFramework, "Spilled Records"};
inline constexpr CounterName kBytesRead{"File Input Format Counters ", "Bytes Read"};
inline constexpr CounterName kBytesWritten{"File Output Format Counters ", "Bytes Written"};
}  // namespace counter

// Named sums, in groups. Sums wrap at 64 bits, as Java's do. Not thread-safe.
class Counters {
 public:
  using Group = std::map<std::string, int64_t, std::less<>>;

  // Returns whether the counter is new. Adding 0 creates it too.
  bool add(CounterName counter, int64_t amount);
  void add(const Counters& other);

  std::optional<int64_t> find(CounterName counter) const;
  const std::map<std::string, Group, std::less<>>& groups() const { return groups_; }
  size_t size() const;

  // "Counters: N" and the table under it, in Hadoop's order, with no final line end.
  std::string table() const;

  // {"GROUP": {"NAME": N}}. Broken UTF-8 in names is replaced, as Hadoop replaces it.
  Json to_json() const;
  static Counters from_json(const Json& json);

 private:
  std::map<std::string, Group, std::less<>> groups_;
};

}  // namespace pipes
