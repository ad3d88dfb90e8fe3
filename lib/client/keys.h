// The settings that the client reads. It is linked into users' programs, so it cannot use conf/keys.h.
#pragma once

namespace pipes::client {

// Mebibytes of map output that are held for the combiner.
inline constexpr const char* kSortMbKey = "mapreduce.task.io.sort.mb";
inline constexpr int kDefaultSortMb = 100;

}  // namespace pipes::client
