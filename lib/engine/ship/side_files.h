// What Hadoop calls the distributed cache: the files and archives that every attempt finds in its folder.
#pragma once

#include <string>
#include <vector>

#include "conf/configuration.h"

namespace pipes {

struct SideFile {
  std::string name;         // In an attempt's folder: the #name, or else the base name.
  std::string path;         // What that name links to.
  std::string origin = {};  // The user's own file, if this is one from this machine.
};

// Makes the entries of mapreduce.job.cache.files and mapreduce.job.cache.archives (comma lists of URIs, each
// with an optional #name) ready in `folder`, which is made when first needed. Archives are unpacked there. A
// binary that may be executed is linked where it lies. Any other file is copied and given the bit, so that
// the user's files are left alone, and a script does not find the unshipped modules that lie beside it.
// Throws UsageError for a missing entry, a bad name, or two files of one name.
std::vector<SideFile> localize_side_files(const Configuration& conf, const std::string& folder);

// Unpacks the local file `path` into `folder`, which it makes. The owner may execute every file, as on YARN.
// Nothing is written outside `folder`. A leading slash is dropped from a member's name; a member whose name
// has "..", or leads through a symbolic link, is an Error, as are damage, a cut and expansion past the
// limits.
void unpack_archive(const std::string& path, const std::string& folder);

// Whether this user may run the file.
bool can_execute(const std::string& path);

}  // namespace pipes
