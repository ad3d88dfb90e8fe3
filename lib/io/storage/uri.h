#pragma once

#include <string>
#include <string_view>

namespace pipes {

// A path as Hadoop's Path class cuts it. Nothing in it is escaped.
struct Uri {
  std::string scheme;     // In lower case. Empty for a bare path, even one with a colon, such as "12:30.log".
  std::string authority;  // "host:port"
  std::string path;

  static Uri parse(std::string_view text);

  // "file:/p", "hdfs:///p" or "hdfs://host:port/p". It must have a scheme.
  std::string text() const;
};

std::string child_uri(std::string_view folder, std::string_view name);

// For messages: safe on a terminal, and without "file:".
std::string display_name(std::string_view uri);

}  // namespace pipes
