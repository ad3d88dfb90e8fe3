// What the tests of formats share.
#pragma once

#include "format/codec.h"
#include "format/input_format.h"
#include "support/support.h"

namespace pipes::test {

inline const std::string kData = "conformance/data/";

Configuration settings(const Pairs& pairs);

// Settings for an input format, named within org.apache.hadoop, and for splits of `block_size`.
Configuration input_settings(const std::string& format, uint64_t block_size = 1 << 20,
                             const Pairs& more = {});

// Each key and value as Java spells it.
Pairs spelt(RecordSource& source);

// A line for each record: key, tab, value.
std::string as_lines(const Pairs& pairs);

// The splits of `path` in the order of the file, not of their tasks.
std::vector<Split> splits_of(const std::string& path, const Configuration& conf);

// The spelt records of all those splits.
Pairs records_of(const std::string& path, const Configuration& conf);

std::vector<std::string> values_of(const Pairs& pairs);

std::string packed(std::string_view plain, const Codec& codec, const Configuration& conf = {});

// What a shell command prints. It must succeed.
std::string output_of(const std::string& command);

// Whether this process has logged `words` since it first called splits_of().
bool was_logged(std::string_view words);

}  // namespace pipes::test
