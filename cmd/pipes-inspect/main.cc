#include "verbs.h"

int main(int argc, char** argv) {
  pipes::Tool tool({"pipes-inspect",
                    "Show, check, compare and replay what tasks were sent and said",
                    {"pipes-inspect decode task.dump", "pipes-inspect job /tmp/pipes-job-k3f9",
                     "pipes-inspect minimize task.dump -- ./wordcount"}});
  return pipes::run_verb(tool, argc, argv);
}
