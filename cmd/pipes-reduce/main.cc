#include "conf/keys.h"
#include "reduce_stage.h"
#include "segment/from_option.h"
#include "stage/stages.h"
#include "tool/options.h"

int main(int argc, char** argv) {
  pipes::Tool tool(
      {"pipes-reduce",
       "Merge sorted records, and run a reduce task for each partition",
       {"pipes-child --input books --program ./wordcount | pipes-sort | pipes-reduce --program ./wordcount",
        "pipes-reduce --reducer ./sum.py --output counts monday.run tuesday.run"}});
  CLI::App& app = tool.app();
  pipes::ReduceStageOptions options;
  app.add_option("FILE", options.paths, "Sorted streams, runs or text; by default standard input");
  tool.add_setting("--program", "FILE", pipes::keys.executable, "The Pipes program");
  tool.add_setting("--reducer", "COMMAND", pipes::keys.reducer.command,
                   "The Streaming command, or a stock class (default: the identity)");
  app.add_option("--partition", options.only_task, "Reduce this partition alone")
      ->type_name("N")
      ->transform(pipes::whole_number());
  pipes::add_from_option(app, options.kind);
  pipes::add_task_options(tool, options);

  return tool.run(argc, argv, [&](pipes::Invocation& call) {
    options.job_folder = call.job_folder;
    pipes::run_reduce_stage(call.settings, options);
    return 0;
  });
}
