#include "stage/job_options.h"

int main(int argc, char** argv) {
  pipes::Tool tool("pipes-child", "Run a map task for each split, and write their records as a stream");
  tool.example("pipes-split books | pipes-child --program ./wordcount | pipes-sort");
  tool.example("pipes-child --input books --mapper 'python3 map.py' --text");
  pipes::MapStageOptions options;
  tool.setting("--program", "FILE", "mapreduce.pipes.executable", "The Pipes program");
  tool.setting("--mapper", "COMMAND", "pipes.map.command", "The Streaming command, or a stock class");
  tool.setting("--combiner", "COMMAND", "pipes.combine.command",
               "Sort each map's records, and pass them through this");
  tool.values("--input", "PATH", options.inputs, "Split this, instead of reading splits on standard input");
  tool.number("--task", "N", options.only_task, "Run this map task alone");
  tool.flag("--text", options.writes_text, "Write key TAB value lines");
  pipes::add_task_options(tool, options);

  return tool.run(argc, argv, [&](pipes::Invocation& call) {
    options.job_folder = call.job_folder;
    pipes::run_map_stage(call.settings, options);
    return 0;
  });
}
