// The piece of a file that a map is to read, for programs with a record reader of their own.
#pragma once

#include <string>

#include "hadoop/Pipes.hh"
#include "hadoop/SerialUtils.hh"

struct Split {
  explicit Split(HadoopPipes::MapContext& context) {
    HadoopUtils::StringInStream in(context.getInputSplit());
    HadoopUtils::deserializeString(uri, in);
    start = read_long(in);
    length = read_long(in);
  }

  // A split's numbers are 8 bytes each, not the vints that deserializeLong reads.
  static int64_t read_long(HadoopUtils::InStream& in) {
    unsigned char bytes[8];
    in.read(bytes, sizeof bytes);
    uint64_t number = 0;
    for (const unsigned char byte : bytes) number = number << 8 | byte;
    return static_cast<int64_t>(number);
  }

  float progress(int64_t done) const { return done < length ? static_cast<float>(done) / length : 1; }

  std::string uri;
  int64_t start = 0;
  int64_t length = 0;
};
