// Hadoop's configuration files.
#pragma once

#include <string>
#include <vector>

namespace pipes {

// The limits on one file together with all that it includes.
inline constexpr size_t kMaxXmlBytes = size_t{64} << 20;
inline constexpr size_t kMaxXmlFiles = 1000;
inline constexpr size_t kMaxIncludeDepth = 16;
inline constexpr size_t kMaxElementDepth = 64;

struct XmlProperty {
  std::string name;
  std::string value;
  bool is_final = false;
};

// The properties in the order of the file, with those of included files in their place, in UTF-8.
// Throws UsageError with the file and line.
std::vector<XmlProperty> read_xml_properties(const std::string& path);

}  // namespace pipes
