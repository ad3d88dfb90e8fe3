// --reuse: an earlier job's maps are copied into this job's folder and committed there before any task runs.
// A runner then finds them done, as after --resume, and this folder needs nothing more of the earlier one.
#pragma once

#include <map>
#include <mutex>

#include "output/committer.h"
#include "reuse/provenance.h"
#include "run/report.h"

namespace pipes {

class Reuse {
 public:
  // Throws UsageError unless the request's earlier folder is a job's, and apart from its own.
  static void check_folders(const JobRequest& request);

  // Pairs the job's maps with those that the earlier job finished. It only reads, and takes no lock, so that
  // job may still be running. `job`, `splits` and `folder` must outlive it.
  Reuse(const std::string& earlier_folder, const Job& job, const SplitList& splits, const JobFolder& folder,
        const Provenance& provenance);

  // Copies, checks and commits each of those. One that cannot be taken is left for the job to run.
  void take_maps(OutputCommitter& committer, JobReport& report);

  // Logs how many maps are paired or taken, after `verb`, and why the others are not.
  void log_outcome(std::string_view verb) const;

 private:
  struct Pair {
    int task;
    int earlier_task;
  };

  struct Refusals {
    size_t count = 0;
    int first_task = 0;
    std::string detail;  // Of that one.
  };

  std::optional<std::string> load_earlier(const Provenance& provenance);
  void pair_maps(const std::vector<int>& tasks, const Provenance& provenance);
  std::set<std::string> earlier_input_files() const;
  void take_map(Pair pair, OutputCommitter& committer, JobReport& report);
  std::optional<std::string> tie_to_earlier_job(Pair pair, const std::string& result) const;
  void copy_result(Pair pair, const std::string& result, const AttemptId& attempt) const;
  void refuse(int task, const std::string& reason, const std::string& detail = "");

  const JobFolder earlier_folder_;
  const Job& job_;
  const SplitList& splits_;
  const JobFolder& folder_;
  Provenance earlier_;
  std::vector<Pair> pairs_;

  std::mutex mutex_;
  std::map<std::string, Refusals> refusals_;  // By reason.
};

}  // namespace pipes
