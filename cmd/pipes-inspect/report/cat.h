// pipes-inspect cat: the records in any file of records.
#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "conf/configuration.h"

namespace pipes {

struct CatOptions {
  // "stream", "sequence", "typedbytes", "rawbytes", "map-output" or "text"; or "auto", to tell by the file.
  std::string format = "auto";
  bool json = false;
  bool partitions = false;  // Start each line of text with the record's partition.
  bool escape = false;      // Make the text safe for a terminal.
};

// Writes all that is whole in a file before it throws for what is not. "-" is standard input.
void cat_records(const std::string& path, const CatOptions& options, const Configuration& conf,
                 ByteSink& sink);

}  // namespace pipes
