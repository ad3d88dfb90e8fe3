#include "cli/job_options.h"

#include "base/text.h"

namespace pipes {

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
  add_resource_options(tool);
}

}  // namespace pipes
