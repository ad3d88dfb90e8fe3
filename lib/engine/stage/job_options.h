// Options that several of the tools that run a job share.
#pragma once

#include "stage/stages.h"
#include "tool/tool.h"

namespace pipes {

// --jobs, --memory and --tmp-dir.
void add_resource_options(Tool& tool);

// --from.
void add_input_kind_option(Tool& tool, InputKind& kind);

void add_reduces_option(Tool& tool);

// What pipes-child and pipes-reduce both take, the resource options included.
void add_task_options(Tool& tool, TaskStageOptions& options);

}  // namespace pipes
