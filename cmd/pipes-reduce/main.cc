#include "stage/job_options.h"

int main(int argc, char** argv) {
  pipes::Tool tool("pipes-reduce", "Merge sorted records, and run a reduce task for each partition");
  tool.example(
      "pipes-child --input books --program ./wordcount | pipes-sort | pipes-reduce --program ./wordcount");
  tool.example("pipes-reduce --reducer ./sum.py --output counts monday.run tuesday.run");
  pipes::ReduceStageOptions options;
  tool.positional("FILE", options.paths, "Sorted streams, runs or text; by default standard input",
                  pipes::Command::Need::kOptional);
  tool.setting("--program", "FILE", "mapreduce.pipes.executable", "The Pipes program");
  tool.setting("--reducer", "COMMAND", "pipes.reduce.command",
               "The Streaming command, or a stock class (default: the identity)");
  tool.number("--partition", "N", options.only_task, "Reduce this partition alone");
  pipes::add_input_kind_option(tool, options.kind);
  pipes::add_task_options(tool, options);

  return tool.run(argc, argv, [&](pipes::Invocation& call) {
    options.job_folder = call.job_folder;
    pipes::run_reduce_stage(call.settings, options);
    return 0;
  });
}
