#include "segment/from_option.h"
#include "sort_stage.h"
#include "tool/options.h"

int main(int argc, char** argv) {
  pipes::Tool tool(
      {"pipes-sort",
       "Partition and sort records, as Hadoop's shuffle does",
       {"pipes-child --input books --program ./wordcount | pipes-sort | pipes-reduce --program ./wordcount",
        "pipes-sort --text --memory 256M table.tsv >sorted.tsv"}});
  CLI::App& app = tool.app();
  pipes::SortStageOptions options;
  app.add_option("FILE", options.paths, "Streams, runs or text; by default standard input");
  app.add_option("-o,--output", options.output_path, "Write a run file, which may be one of the inputs")
      ->type_name("FILE");
  app.add_flag("--text", options.writes_text, "Write key TAB value lines");
  pipes::add_from_option(app, options.kind);
  pipes::add_reduces_option(tool);
  pipes::add_resource_options(tool);
  tool.on_failure([&](const std::exception& error) {
    const CLI::Option& output = *app.get_option("--output");  // `options` may not be filled in yet.
    if (app.count("--text") == 0 && (output.empty() || output.as<std::string>() == "-"))
      pipes::write_stream_of_failure("pipes-sort", error);
  });

  return tool.run(argc, argv, [&](pipes::Invocation& call) {
    pipes::run_sort_stage(call.settings, options);
    return 0;
  });
}
