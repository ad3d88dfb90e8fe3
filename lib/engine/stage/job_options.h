#pragma once

#include "stage/stages.h"
#include "tool/tool.h"

namespace pipes {

// What pipes-child and pipes-reduce both take, the resource options included.
void add_task_options(Tool& tool, TaskStageOptions& options);

}  // namespace pipes
