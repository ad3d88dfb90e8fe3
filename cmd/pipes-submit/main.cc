#include "hadoop/hadoop_command.h"
#include "stand_in/stand_in.h"
#include "submit.h"
#include "task/stop.h"

namespace {

int submit(int argc, const char* const* argv) {
  pipes::Tool tool(
      {"pipes-submit",
       "Run a Hadoop Streaming or Pipes job, with Hadoop's own flags",
       {"pipes-submit -input books -output counts -mapper map.py -reducer sum.py -file map.py -file sum.py",
        "pipes-submit -D mapreduce.pipes.isjavarecordreader=true -D mapreduce.pipes.isjavarecordwriter=true "
        "\\\n"
        "      -input books -output counts -program ./wordcount"},
       "[pipes|streaming] [GENERIC OPTION]... -input PATH -output DIR [OPTION]..."});
  pipes::HadoopCommand hadoop(tool);
  pipes::SubmitOptions options;
  pipes::add_submit_options(tool, hadoop.runner, options);

  const int status = tool.run(argc, argv, [&](pipes::Invocation& call) {
    if (options.stand_in_root.empty()) return pipes::submit(hadoop, call, options);
    pipes::print(pipes::set_up_stand_in(options.stand_in_root));
    return 0;
  });
  pipes::die_of_caught_signal();
  return status;
}

}  // namespace

int main(int argc, char** argv) { return pipes::run_with_stand_in(argc, argv, submit); }
