#include "stage/task_stage.h"

#include "base/log.h"
#include "base/text.h"
#include "job/part_writer.h"
#include "job/scheduler.h"

namespace pipes {
namespace {

Configuration with_stage_defaults(Configuration conf, const TaskStageOptions& options) {
  for (const std::string& variable : options.variables) {
    const size_t equals = variable.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw UsageError("--cmdenv takes NAME=VALUE, not {}", shell_quote(variable));
    conf.set("pipes.env." + variable.substr(0, equals), variable.substr(equals + 1));
  }
  for (const std::string_view key :
       {"mapreduce.pipes.isjavarecordreader", "mapreduce.pipes.isjavarecordwriter"}) {
    if (is_pipes_job(conf) && !conf.has(key)) conf.set(key, "true");
  }
  return conf;
}

}  // namespace

TaskStage::TaskStage(Configuration conf, Phase phase, const TaskStageOptions& options)
    : phase_(phase),
      options_(options),
      job_(with_stage_defaults(std::move(conf), options), keeper_, phase),
      format_(make_output_format(job_.conf())) {}

void TaskStage::claim_output(const std::vector<std::string>& needed) {
  if (!options_.output_folder.empty())
    output_.emplace(job_, options_.output_folder, options_.overwrite, needed);
}

void TaskStage::run(const std::vector<Task>& tasks, const std::function<void(const Run&)>& work) {
  // Room for each task to hold what a usual split gives. More would only let tasks outrun the next stage.
  const Resources& resources = job_.resources();
  OrderedOutput ordered(standard_output_,
                        std::min(resources.memory_bytes / 4, (resources.jobs - uint64_t{1}) * (48 << 20)));
  folders_.resize(tasks.size());
  run_in_parallel(job_, phase_, tasks.size(), [&](size_t index, const SetIdle& set_idle) {
    OrderedOutput::Turn turn(ordered, index);
    Attempt attempt(job_.context(), {job_.id(), phase_, tasks[index].number}, job_.conf());
    attempt.on_idle = set_idle;
    if (!options_.dump_path.empty()) {
      attempt.dump_path =
          tasks.size() == 1 ? options_.dump_path : fmt::format("{}.{}", options_.dump_path, attempt.id.task);
    }
    const std::string& folder = folders_[index] =
        output_ ? output_->folder_for(attempt.id)
                : fmt::format("{}/{}.output", job_.context().scratch_folder, attempt.id.text());
    set_output_folder(attempt, folder);

    std::unique_ptr<RecordSink> part;
    const OpenSink open_part = [&](Schema schema) -> RecordSink& {
      if (!output_ && !host_writes(job_.conf())) make_folders(folder);
      part = output_ ? std::make_unique<PartWriter>(*format_, attempt, folder, schema)
                     : format_->open(turn, schema);
      return *part;
    };
    if (const auto failure = try_attempt(attempt, [&] { work({index, attempt, turn, open_part}); })) {
      const std::string_view flag = phase_ == Phase::kMap ? "--task" : "--partition";
      throw Error("{}{}", describe_failure(attempt.id, tasks[index].input, *failure, 24),
                  tasks.size() == 1
                      ? ""
                      : fmt::format("\n  repeat it alone: add {} {} to this command", flag, attempt.id.task));
    }
    turn.finish();
    if (!output_ && is_folder(folder) && !list_folder(folder).empty()) {
      warn("side files",
           "a task wrote files in mapreduce.task.output.dir, which are dropped since there is no --output");
    }
    const std::lock_guard lock(mutex_);
    counters_.add(attempt.counters);
  });
}

void TaskStage::finish(const Counters& earlier) {
  if (output_) {
    output_->assemble(folders_);
    output_->publish();
  }
  standard_output_.finish();
  counters_.add(earlier);
  if (options_.shows_counters) log(Level::kInfo, counters_.table());
}

}  // namespace pipes
