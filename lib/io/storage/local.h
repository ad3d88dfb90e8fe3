#pragma once

#include "storage/storage.h"

namespace pipes {

// This machine's files, for file: URIs.
std::shared_ptr<Storage> make_local_storage(const Configuration& conf);

// The folder that pipes.stand-in.root names, for hdfs: URIs of any host. No link may lead out of it.
std::shared_ptr<Storage> make_stand_in_storage(const Configuration& conf);

}  // namespace pipes
