#include "stage/job_options.h"

#include "base/text.h"

namespace pipes {
namespace {

void add_commit_options(Tool& tool, TaskStageOptions& options) {
  const auto take_share = [&options](const std::string& text) {
    const std::vector<std::string_view> numbers = split(text, "/");
    const int64_t index = parse_integer(numbers.front()).value_or(-1);
    const int64_t count = parse_integer(numbers.back()).value_or(0);
    if (numbers.size() != 2 || index < 0 || index >= count || count > INT32_MAX)
      throw UsageError("--commit takes I/N, with I from 0 to below N, not {}", shell_quote(text));
    options.share = {static_cast<int>(index), static_cast<int>(count)};
  };
  const auto take_dumps = [&options](const std::string& which) {
    if (which != "all" && which != "failed")
      throw UsageError("--keep-dumps takes all or failed, not {}", shell_quote(which));
    options.kept_dumps = which == "all" ? Dumps::kAll : Dumps::kFailed;
  };
  tool.group("On a node of a cluster");
  tool.option("--commit", "I/N", take_share, "Run every Nth task of --job from task I, into its folder");
  tool.option("--keep-dumps", "WHICH", take_dumps, "With --commit, record all attempts, or the failed");
}

}  // namespace

void add_resource_options(Tool& tool) {
  tool.group("Resources (none changes a result)");
  tool.setting("--jobs", "N", "pipes.jobs", "Tasks or threads at once (default: one a core)");
  tool.setting("--memory", "SIZE", "pipes.memory",
               "Stay within this, such as 512M (default: a quarter of what there is)");
  tool.setting("--tmp-dir", "DIR", "pipes.tmp.dir",
               "The folder for spills and scratch files (default: TMPDIR)");
}

void add_input_kind_option(Tool& tool, InputKind& kind) {
  const auto take = [&kind](const std::string& name) {
    if (name != "auto" && name != "stream" && name != "text")
      throw UsageError("--from takes auto, stream or text, not {}", shell_quote(name));
    kind = name == "text" ? InputKind::kText : name == "stream" ? InputKind::kStream : InputKind::kEither;
  };
  tool.option("--from", "KIND", take, "The input is a stream, or text (default: auto, by its first bytes)")
      .suggestions = [] {
    return std::vector<std::string_view>{"auto", "stream", "text"};
  };
}

void add_reduces_option(Tool& tool) {
  tool.setting("--reduces", "N", "mapreduce.job.reduces",
               "The job's count of reducers, and so of partitions");
}

void add_task_options(Tool& tool, TaskStageOptions& options) {
  add_reduces_option(tool);
  tool.setting_flag("--own-reader", "mapreduce.pipes.isjavarecordreader", "false",
                    "The Pipes program reads its split itself");
  tool.setting_flag("--own-writer", "mapreduce.pipes.isjavarecordwriter", "false",
                    "The Pipes program writes its output itself");
  tool.setting("--files", "LIST", "mapreduce.job.cache.files",
               "Files to put in each task's folder: PATH[#NAME],...");
  tool.setting("--archives", "LIST", "mapreduce.job.cache.archives", "Archives to unpack there");
  tool.values("--cmdenv", "NAME=VALUE", options.variables, "A variable for the commands");
  tool.group("Output");
  tool.value("--output", "DIR", options.output_folder, "Write part files and _SUCCESS there, all at once");
  tool.flag("--overwrite", options.overwrite, "Replace an earlier job's output");
  tool.value("--dump", "FILE", options.dump_path, "Record the task's traffic; several tasks write FILE.N");
  tool.flag("--counters", options.shows_counters, "Log the counters at the end");
  add_commit_options(tool, options);
  add_resource_options(tool);
}

}  // namespace pipes
