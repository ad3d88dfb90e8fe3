// Finds where a cluster serves WebHDFS, from a URI and the keys of hdfs-site.xml.
#pragma once

#include <string>
#include <vector>

#include "conf/configuration.h"
#include "storage/uri.h"

namespace pipes {

struct NameNodes {
  bool uses_tls = false;
  std::vector<std::string> addresses;  // "host:port" of each one's HTTP server. At most one is active.
};

// For a webhdfs:, swebhdfs: or hdfs: URI, whose authority is a host or a name service. Throws UsageError if
// the settings do not give its HTTP address: another cluster's is never taken for it.
NameNodes find_name_nodes(const Uri& uri, const Configuration& conf);

// "host" of "host:port".
std::string host_part(const std::string& address);

}  // namespace pipes
