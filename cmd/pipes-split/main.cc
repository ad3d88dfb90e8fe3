#include "split_stage.h"
#include "tool/options.h"

int main(int argc, char** argv) {
  pipes::Tool tool(
      {"pipes-split",
       "Cut input files into splits, as Hadoop would",
       {"pipes-split books | pipes-child --mapper ./map.py --text",
        "pipes-split -D mapreduce.input.fileinputformat.input.dir.recursive=true 'logs/2024-*'"}});
  pipes::Words paths;
  tool.app().add_option("PATH", paths, "Files, folders or globs; with --job, the job's own by default");

  return tool.run(argc, argv, [&](pipes::Invocation& call) {
    pipes::run_split_stage(call.settings, paths, call.job_folder);
    return 0;
  });
}
