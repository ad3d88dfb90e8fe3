#include "conf/resources.h"

#include <algorithm>

#include "base/error.h"
#include "conf/keys.h"
#include "os/file.h"
#include "os/memory.h"

namespace pipes {
namespace {

constexpr int64_t kMaxJobs = 4096;
constexpr int64_t kLeastMemoryBytes = 1 << 20;

// Pipes, sockets and files of one task and its combiner.
constexpr uint64_t kDescriptorsForTask = 20;

}  // namespace

Resources::Resources(const Configuration& conf)
    : are_jobs_chosen(conf.has(keys.jobs)), syncs(conf.get(keys.sync)) {
  const int64_t wanted = conf.get(keys.jobs, usable_cores());
  if (wanted < 1 || wanted > kMaxJobs)
    throw UsageError("--jobs takes a number from 1 to {}, not {}", kMaxJobs, wanted);
  jobs = static_cast<int>(std::clamp<uint64_t>(descriptor_limit() / kDescriptorsForTask, 1, wanted));

  // The rest is for the user's programs, the other stages of a pipeline, and the kernel's cache of files.
  const int64_t memory = conf.get(keys.memory, static_cast<int64_t>(memory_limit_bytes() / 4));
  if (memory < kLeastMemoryBytes)
    throw UsageError("--memory takes a size of at least 1M, such as 512M or 4G, not {} bytes", memory);
  memory_bytes = static_cast<uint64_t>(memory);

  temporary_folder =
      conf.has(keys.tmp_dir) ? absolute_path(conf.get_raw(keys.tmp_dir)) : default_temporary_folder();
  if (!is_folder(temporary_folder)) {
    throw UsageError("the folder for temporary files (--tmp-dir, or TMPDIR) does not exist: {}",
                     temporary_folder);
  }
}

bool is_resource_key(std::string_view key) {
  return key == keys.jobs.name || key == keys.memory.name || key == keys.tmp_dir.name ||
         key == keys.sync.name || keys.slurm_family.covers(key);
}

}  // namespace pipes
