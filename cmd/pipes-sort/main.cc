#include "stage/job_options.h"

int main(int argc, char** argv) {
  pipes::Tool tool("pipes-sort", "Partition and sort records, as Hadoop's shuffle does");
  tool.example(
      "pipes-child --input books --program ./wordcount | pipes-sort | pipes-reduce --program ./wordcount");
  tool.example("pipes-sort --text --memory 256M table.tsv >sorted.tsv");
  pipes::SortStageOptions options;
  tool.positional("FILE", options.paths, "Streams, runs or text; by default standard input",
                  pipes::Command::Need::kOptional);
  tool.value("-o,--output", "FILE", options.output_path, "Write a run file, which may be one of the inputs");
  tool.flag("--text", options.writes_text, "Write key TAB value lines");
  pipes::add_input_kind_option(tool, options.kind);
  pipes::add_reduces_option(tool);
  pipes::add_resource_options(tool);

  return tool.run(argc, argv, [&](pipes::Invocation& call) {
    pipes::run_sort_stage(call.settings, options);
    return 0;
  });
}
