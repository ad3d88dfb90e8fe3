#pragma once

#include "storage/storage.h"
#include "storage/uri.h"

namespace pipes {

// The cluster that a webhdfs:, swebhdfs: or hdfs: URI names, through the WebHDFS REST API.
std::shared_ptr<Storage> make_webhdfs_storage(const Uri& uri, const Configuration& conf);

}  // namespace pipes
