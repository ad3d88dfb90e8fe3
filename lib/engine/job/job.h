#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "conf/resources.h"
#include "format/input_format.h"
#include "ship/program.h"
#include "shuffle/shuffle.h"
#include "task/attempt.h"
#include "task/step.h"

namespace pipes {

// Whether `conf` is that of a Pipes job, and whether we then read and write for its program.
bool is_pipes_job(const Configuration& conf);
bool host_reads(const Configuration& conf);
bool host_writes(const Configuration& conf);

// mapreduce.job.reduces. Throws UsageError.
uint32_t reduces_of(const Configuration& conf);

// Gives a job the keys that Hadoop would: its id, its user and folder, and the defaults that programs read.
void add_job_keys(Configuration& conf);

// Takes away those that must be new for each job, as when the settings come from another's folder.
void forget_job_identity(Configuration& conf);

// The local folder in which the job was submitted.
std::string home_folder_of(const Configuration& conf);

// A job's settings turned, once, into the things that its tasks need. pipes-submit and the stage tools all
// run their tasks from one. Thread-safe once tasks run.
class Job {
 public:
  // Checks the settings, ships the side files and finds the programs, for both phases or only `phase`.
  // Throws UsageError. `keeper` must outlive the job.
  Job(Configuration conf, Keeper& keeper, std::optional<Phase> phase = {});

  const Configuration& conf() const { return conf_; }

  // For keys that are known only later, but before any task runs.
  void set(std::string_view key, std::string_view value) { conf_.set(key, value); }

  // Splits the input, and sets the keys that tell tasks of it. Throws as InputFormat::plan does.
  std::vector<Split> plan(const std::vector<std::string>& inputs);

  std::string id() const { return conf_.get_raw("mapreduce.job.id"); }
  uint32_t reduces() const { return reduces_; }
  const Resources& resources() const { return resources_; }
  JobContext& context() { return context_; }
  const std::vector<Program>& programs() const { return programs_; }

  const std::vector<SideFile>& side_files() const { return side_files_; }

  const InputFormat& input_format() const { return *input_format_; }
  const Step& mapper() const { return *mapper_; }
  const Step* combiner() const { return combiner_.get(); }  // Null if there is none.
  const Step& reducer() const { return *reducer_; }

  // For --shake, which replaces steps before any task runs. Null if the job has no such step.
  std::unique_ptr<Step>& step(Role role) {
    return role == Role::kMapper ? mapper_ : role == Role::kCombiner ? combiner_ : reducer_;
  }

  // The job's one shuffle, made for the first map's types. Throws PermanentError if `schema` is another.
  Shuffle& shuffle(Schema schema);

  // The same, after the maps.
  Shuffle& shuffle();

  // For a task whose records pass through files: a shuffle with one task's part of the memory, which goes
  // when the task does. Checks `schema` as shuffle() does.
  std::unique_ptr<Shuffle> shuffle_for_one_task(Schema schema);

 private:
  void ship_files();
  std::unique_ptr<Step> make_step(Role role);
  void check_map_output(Schema schema) const;
  void check_sequence_output(Schema schema) const;

  Configuration conf_;
  const Resources resources_;
  const uint32_t reduces_;
  JobContext context_;
  std::vector<SideFile> side_files_;
  std::vector<Program> programs_;
  std::string pipes_program_;
  std::unique_ptr<InputFormat> input_format_;
  std::unique_ptr<Step> mapper_;
  std::unique_ptr<Step> combiner_;
  std::unique_ptr<Step> reducer_;
  std::mutex mutex_;
  std::optional<Shuffle> shuffle_;
};

// Of each file that a command names, and that a task on a cluster would not have.
void warn_of_unshipped_files(const Job& job);

}  // namespace pipes
