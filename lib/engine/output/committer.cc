#include "output/committer.h"

#include "output/job_output.h"

namespace pipes {

std::unique_ptr<ByteSink> OutputCommitter::open_part(const AttemptId& attempt, const std::string& name) {
  return std::make_unique<File>(File::create(work_folder(attempt) + "/" + name));
}

std::string StagingCommitter::work_folder(const AttemptId& attempt) const {
  return output_.staging_folder() + "/" + attempt.text();
}

bool StagingCommitter::commit_attempt(const AttemptId& attempt, const Counters&) {
  count_files({attempt.phase, attempt.task}, work_folder(attempt));
  return true;
}

void StagingCommitter::abort_attempt(const AttemptId& attempt) { remove_tree(work_folder(attempt)); }

void StagingCommitter::prepare_job() {
  std::vector<std::string> folders;
  folders.reserve(folders_.size());
  for (auto& [task, folder] : folders_) folders.push_back(std::move(folder));
  output_.assemble(folders);
}

void StagingCommitter::commit_job() { output_.publish(); }

void StagingCommitter::count_files(TaskId task, std::string folder) {
  const std::lock_guard lock(mutex_);
  folders_[task] = std::move(folder);
}

}  // namespace pipes
