#include "hadoop/hadoop_command.h"
#include "os/signals.h"
#include "stage/job_options.h"
#include "stand_in/stand_in.h"
#include "submit.h"

namespace {

int submit(int argc, const char* const* argv) {
  pipes::Tool tool("pipes-submit", "Run a Hadoop Streaming or Pipes job, with Hadoop's own flags");
  tool.example(
      "pipes-submit -input books -output counts -mapper map.py -reducer sum.py -file map.py -file sum.py");
  tool.example(
      "pipes-submit -D mapreduce.pipes.isjavarecordreader=true -D mapreduce.pipes.isjavarecordwriter=true "
      "\\\n"
      "      -input books -output counts -program ./wordcount");
  pipes::HadoopCommand hadoop(tool);
  pipes::SubmitOptions options;
  std::string stand_in_root;

  tool.group("Running");
  tool.choice("--runner", "WHERE", {"local", "hadoop", "slurm"}, hadoop.runner,
              "Run here (local), on your Hadoop, or on Slurm");
  tool.values("--sbatch", "OPTION", options.sbatch_options,
              "Pass this on to sbatch, as in --sbatch=--time=30");
  tool.setting("--elements", "N", "pipes.slurm.elements",
               "The most elements in a Slurm job array (default: 100)");
  tool.flag("--overwrite", options.overwrite, "Replace an earlier job's output, once the new one is whole");
  tool.flag("--dry-run", options.is_dry_run, "Print the job as a script of the stage tools");
  tool.value("--job-dir", "DIR", options.job_folder, "Keep the job's log and finished tasks there");
  tool.value("--resume", "DIR", options.resumed_folder, "Carry on the job that had this --job-dir");
  tool.choice("--if-changed", "CHOICE", {"keep", "rerun"}, options.if_changed,
              "If its program has changed: keep or rerun its finished tasks");
  tool.flag("--dump", options.dumps_all, "Record each attempt's traffic in the job folder");
  tool.flag("--dump-failed", options.dumps_failed, "The same, of attempts that fail");
  tool.value("--stand-in", "ROOT", stand_in_root,
             "Print shell lines that put a hadoop command on PATH, with ROOT as HDFS");
  pipes::add_resource_options(tool);
  pipes::add_check_options(tool, options.checks);

  const int status = tool.run(argc, argv, [&](pipes::Invocation& call) {
    if (stand_in_root.empty()) return pipes::submit(hadoop, call, options);
    pipes::print(pipes::set_up_stand_in(stand_in_root));
    return 0;
  });
  pipes::die_of_caught_signal();
  return status;
}

}  // namespace

int main(int argc, char** argv) { return pipes::run_with_stand_in(argc, argv, submit); }
