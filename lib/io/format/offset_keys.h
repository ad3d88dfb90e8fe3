#pragma once

#include "record/record.h"
#include "wire/vint.h"

namespace pipes {

// Gives each record the LongWritable key that `offset_of(record)` returns, kept in `key_bytes`, and makes its
// old key its value.
template <typename OffsetOf>
void key_by_offset(std::span<Record> records, Buffer& key_bytes, OffsetOf offset_of) {
  char* key = key_bytes.room(records.size() * sizeof(uint64_t));
  for (Record& record : records) {
    const uint64_t offset = offset_of(record);
    record = {{key, sizeof offset}, record.key};
    key = put_big_endian(key, offset);
  }
}

}  // namespace pipes
