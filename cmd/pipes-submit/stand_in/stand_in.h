// A stand-in for the hadoop, mapred, hdfs and yarn commands, with a folder playing HDFS. They are scripts
// that start pipes-submit under another name, kept in a HADOOP_HOME that lies hidden in that folder.
#pragma once

#include <string>

namespace pipes {

// Makes `root`, the user's home under it and the HADOOP_HOME. Returns the shell lines that put it on PATH.
std::string set_up_stand_in(const std::string& root);

using Main = int(int argc, const char* const* argv);

// The whole of pipes-submit's main. Calls `submit` with the command line as it is, or, if one of the scripts
// started this process, does what the script was asked, which for a job is again to call `submit`.
int run_with_stand_in(int argc, const char* const* argv, Main& submit);

}  // namespace pipes
