
#include "history/job_history.h"
#include "os/file.h"
#include "report/cat.h"
#include "verbs/inspect_verbs.h"

namespace pipes {
namespace {

struct CatVerb {
  explicit CatVerb(Tool& tool) {
    Command& verb = tool.subcommand("cat", "Print the records of streams, runs, SequenceFiles and more",
                                    [&](Invocation& call) { return run(call); });
    verb.example("pipes-split books | pipes-child --mapper ./map.py | pipes-inspect cat");
    verb.example("pipes-inspect cat --json out/part-00000");
    verb.positional("FILE", paths, "Files of records (default: standard input)", Command::Need::kOptional);
    verb.choice("--from", "FORMAT",
                {"auto", "stream", "sequence", "typedbytes", "rawbytes", "map-output", "text"},
                options.format, "What the files hold (default: auto)");
    verb.flag("--partitions", options.partitions, "Start each line with the record's partition");
    verb.flag("--json", options.json, "Print a JSON line for each record");
  }

  int run(const Invocation& call) {
    File out = File::create("-");
    options.escape = out.is_terminal();
    for (const std::string& path : paths.empty() ? Words{"-"} : paths)
      cat_records(path, options, call.settings, out);
    return 0;
  }

  Words paths;
  CatOptions options;
};

struct JobVerb {
  explicit JobVerb(Tool& tool) {
    Command& verb =
        tool.subcommand("job", "Show a job's tasks, counters and failures, while it runs or after",
                        [&](Invocation&) { return run(); });
    verb.example("pipes-inspect job /tmp/pipes-job-k3f9");
    verb.example("pipes-inspect job /tmp/pipes-job-k3f9 --html job.html");
    verb.positional("DIR", folder, "A job folder");
    verb.flag("--all", all, "List every attempt and every cause of failure");
    verb.flag("--json", json, "Print it all as one JSON line");
    verb.value("--html", "FILE", page_path, "Write it as one web page instead");
  }

  int run() const {
    const JobHistory job = JobHistory::read(folder);
    if (!page_path.empty()) write_file(page_path, job_page(job));
    if (json || page_path.empty()) print(json ? job_json(job) : job_text(job, all));
    return 0;
  }

  std::string folder;
  std::string page_path;
  bool all = false;
  bool json = false;
};

}  // namespace

void add_viewing_verbs(Tool& tool) {
  tool.add<CatVerb>();
  tool.add<JobVerb>();
}

}  // namespace pipes
