#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pipes {

// An archive may expand to the greater of the first two: 1 GiB, or 200 times its own size.
inline constexpr uint64_t kArchiveAllowanceBytes = uint64_t{1} << 30;
inline constexpr uint64_t kMaxArchiveRatio = 200;
inline constexpr uint64_t kMaxArchiveMembers = 1'000'000;

// Whether the name ends in .zip, .jar, .tar, .tgz or .tar.gz, in any case.
bool has_archive_suffix(std::string_view name);

// Unpacks the local file `path` into `folder`, which it makes. The owner may execute every file, as on YARN.
//
// Nothing is written outside `folder`. A leading slash is dropped from a member's name; a member whose name
// has
// "..", or leads through a symbolic link, is an Error, as are damage and expansion past the limits.
void unpack_archive(const std::string& path, const std::string& folder);

}  // namespace pipes
