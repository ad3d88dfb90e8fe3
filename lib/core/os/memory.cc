#include "os/memory.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "os/file.h"

namespace pipes {
namespace {

// The file `name` of this process's group and of each group above it, in version 2 or `v1_controller`.
std::vector<std::string> group_settings(std::string_view v1_controller, std::string_view name) {
  static const std::string groups = read_kernel_file("/proc/self/cgroup");
  std::vector<std::string> settings;
  for (const std::string_view line : split(groups, "\n")) {
    const std::vector<std::string_view> fields = split(line, ":");
    if (fields.size() != 3 || fields[1] != v1_controller || !fields[2].starts_with('/')) continue;
    for (std::string group(fields[2]);; group = parent_path(group)) {
      settings.push_back(read_kernel_file(fmt::format("/sys/fs/cgroup/{}{}/{}", v1_controller, group, name)));
      if (group == "/") break;
    }
  }
  return settings;
}

uint64_t soft_limit(int resource) {
  rlimit limit{};
  getrlimit(static_cast<decltype(RLIMIT_AS)>(resource), &limit);
  return limit.rlim_cur;
}

}  // namespace

Pages::Pages(size_t size, size_t small_bytes)
    : size_(size),
      data_(static_cast<char*>(
          mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
  if (data_ == MAP_FAILED)
    throw errno_error("cannot get {} MiB of memory (try a smaller --memory)", size >> 20);
  if (size >= 2 * small_bytes + (size_t{2} << 20))
    madvise(data_ + small_bytes, size - 2 * small_bytes, MADV_HUGEPAGE);
}

Pages::~Pages() { munmap(data_, size_); }

uint64_t memory_limit_bytes() {
  const auto physical = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  uint64_t limit = std::min(physical, soft_limit(RLIMIT_AS));
  for (const auto& settings :
       {group_settings("", "memory.max"), group_settings("memory", "memory.limit_in_bytes")}) {
    for (const std::string& setting : settings)
      limit = std::min<uint64_t>(limit, parse_integer(setting).value_or(-1));
  }
  return limit;
}

int usable_cores() {
  cpu_set_t set;
  int64_t cores =
      sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : sysconf(_SC_NPROCESSORS_ONLN);
  for (const std::string& setting : group_settings("", "cpu.max")) {
    const std::vector<std::string_view> fields = split(setting, " ");
    const int64_t quota = parse_integer(fields.front()).value_or(0);
    const int64_t period = parse_integer(fields.back()).value_or(0);
    if (quota > 0 && period > 0) cores = std::min(cores, (quota + period - 1) / period);
  }
  return static_cast<int>(cores);
}

uint64_t descriptor_limit() { return soft_limit(RLIMIT_NOFILE); }

}  // namespace pipes
