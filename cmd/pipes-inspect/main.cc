#include "verbs/inspect_verbs.h"

int main(int argc, char** argv) {
  pipes::Tool tool("pipes-inspect", "Show, check, compare and replay what tasks were sent and said");
  tool.example("pipes-inspect decode task.dump");
  tool.example("pipes-inspect job /tmp/pipes-job-k3f9");
  tool.example("pipes-inspect minimize task.dump -- ./wordcount");

  pipes::add_reading_verbs(tool);
  pipes::add_running_verbs(tool);
  pipes::add_viewing_verbs(tool);
  return tool.run(argc, argv);
}
