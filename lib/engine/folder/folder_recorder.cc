#include "folder/folder_recorder.h"

#include <unistd.h>

#include "base/log.h"
#include "base/text.h"

namespace pipes {

void FolderRecorder::begin(Attempt& attempt) {
  if (dumps_ != Dumps::kNone) attempt.dump_path = folder_.make_folder_for(attempt.id) + "/dump";
  if (spec_.keeps_downlink) attempt.downlink_path = folder_.make_folder_for(attempt.id) + "/downlink.data";
  attempt.is_recorded_whole = spec_.keeps_downlink;
}

void FolderRecorder::end(const Attempt& attempt, bool has_succeeded) {
  if (dumps_ == Dumps::kFailed) {
    if (has_succeeded) unlink(attempt.dump_path.c_str());
    for (const std::string& path : attempt.piece_dumps) unlink(path.c_str());
  }
  if (attempt.log.size() == 0) return;
  try {
    write_file(folder_.make_folder_for(attempt.id) + "/stderr", attempt.log.text(), 0600);
  } catch (const Error& error) {
    warn("stderr file",
         error.what());  // A full disk, which may be why the attempt failed, must not hide the cause.
  }
}

std::string FolderRecorder::repeat_command(TaskId task) const {
  const std::string number = std::to_string(task.number);
  if (task.phase == Phase::kMap)
    return shell_command(
        {command_for_tool("pipes-child"), "--job", folder_.path(), "--task", number, "--text"});
  return shell_command({command_for_tool("pipes-reduce"), "--job", folder_.path(), "--partition", number});
}

std::string command_for_tool(const std::string& name) {
  const std::string beside = parent_path(own_executable()) + "/" + name;
  return real_path(find_in_path(name).value_or("")).value_or("") == real_path(beside) ? name : beside;
}

}  // namespace pipes
