#include "conf/resources.h"

#include <algorithm>

#include "base/error.h"
#include "os/file.h"
#include "os/memory.h"

namespace pipes {
namespace {

constexpr int64_t kMaxJobs = 4096;
constexpr int64_t kLeastMemoryBytes = 1 << 20;

// Pipes, sockets and files of one task and its combiner.
constexpr uint64_t kDescriptorsForTask = 20;

}  // namespace

Resources::Resources(const Configuration& conf) {
  const int64_t wanted = conf.has("pipes.jobs") ? conf.get_int("pipes.jobs", 0) : usable_cores();
  if (wanted < 1 || wanted > kMaxJobs)
    throw UsageError("--jobs takes a number from 1 to {}, not {}", kMaxJobs, wanted);
  jobs = static_cast<int>(std::clamp<uint64_t>(descriptor_limit() / kDescriptorsForTask, 1, wanted));

  // The rest is for the user's programs, the other stages of a pipeline, and the kernel's cache of files.
  const int64_t memory = conf.has("pipes.memory") ? conf.get_size("pipes.memory", 0)
                                                  : static_cast<int64_t>(memory_limit_bytes() / 4);
  if (memory < kLeastMemoryBytes)
    throw UsageError("--memory takes a size of at least 1M, such as 512M or 4G, not {} bytes", memory);
  memory_bytes = static_cast<uint64_t>(memory);

  temporary_folder =
      conf.has("pipes.tmp.dir") ? absolute_path(conf.get_raw("pipes.tmp.dir")) : default_temporary_folder();
  if (!is_folder(temporary_folder)) {
    throw UsageError("the folder for temporary files (--tmp-dir, or TMPDIR) does not exist: {}",
                     temporary_folder);
  }
}

uint32_t reduces_of(const Configuration& conf) {
  constexpr int64_t kMaxReduces = 1'000'000;
  const int64_t reduces = conf.get_int("mapreduce.job.reduces", 1);
  if (reduces < 0 || reduces > kMaxReduces) {
    throw UsageError("mapreduce.job.reduces must be from 0 to {}, not {}", kMaxReduces, reduces);
  }
  return static_cast<uint32_t>(reduces);
}

bool is_resource_key(std::string_view key) {
  return key == "pipes.jobs" || key == "pipes.memory" || key == "pipes.tmp.dir" ||
         key.starts_with("pipes.slurm.");
}

}  // namespace pipes
