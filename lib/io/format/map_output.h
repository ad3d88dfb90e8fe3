// What a map task of Hadoop's leaves for the reducers: file.out, and beside it file.out.index.
#pragma once

#include <memory>
#include <string>

#include "conf/configuration.h"
#include "record/record.h"

namespace pipes {

// The types that the settings declare for a map's output. Throws UsageError for a class that we do not have.
Schema map_output_schema(const Configuration& conf);

// The records of the local file at `path`, with their partitions. Neither file names its types or its codec,
// so they come from mapreduce.map.output.{key.class,value.class,compress,compress.codec}; types default to
// Text. A wrong checksum or length is a PermanentError that names the file and the partition.
std::unique_ptr<RecordSource> read_map_output(const std::string& path, const Configuration& conf);

}  // namespace pipes
