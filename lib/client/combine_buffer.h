#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace pipes::client {

// A map's pairs on their way to its combiner, grouped by key in a hash table so that only the distinct keys
// are sorted. A key is stored once, and a value costs its bytes and about one more.
class CombineBuffer {
 public:
  // One key and its values, in the order in which they were added. The key's bytes follow this struct, and
  // then the first of a chain of ever larger chunks. A chunk holds values, each a vint length and the bytes,
  // and ends with a length of -1 and the address of the next chunk.
  struct Group {
    std::string_view key() const { return {reinterpret_cast<const char*>(this + 1), key_size}; }

    // Moves `cursor`, which starts as key().end(), past a value. False if there are no more.
    bool next_value(const char*& cursor, std::string_view& value) const;

    char* at;   // Where the next value goes,
    char* end;  // and where its chunk has room left only for a link.
    size_t key_size;
    size_t chunk_size;
  };

  CombineBuffer() { clear(); }

  void add(std::string_view key, std::string_view value);

  // The sum of the lengths of all that was added, repeated keys too.
  uint64_t payload_bytes() const { return payload_bytes_; }

  // In unsigned byte order of their keys. They last until clear(), and nothing may be added before it.
  std::vector<const Group*> sorted_groups();

  void clear();

 private:
  struct Slot {
    uint64_t hash;
    Group* group;
  };

  // A lookup misses the cache three times: at the slot, the group and its chunk. Small pairs wait in a
  // batch, so that their misses overlap.
  struct Waiting {
    uint64_t hash;
    uint32_t key_size;
    uint32_t value_size;
    char bytes[112];
  };

  void insert_waiting();
  void insert(uint64_t hash, std::string_view key, std::string_view value);
  Slot& slot_at(uint64_t hash) { return slots_[hash & (slots_.size() - 1)]; }
  Group* add_group(Slot& slot, uint64_t hash, std::string_view key, size_t room);
  void add_chunk(Group& group, size_t room);
  char* allocate(size_t size);

  std::vector<Slot> slots_;  // Open addressing. The size is a power of two, at least twice groups_.
  size_t groups_ = 0;
  std::array<Waiting, 64> waiting_;
  size_t waiting_count_ = 0;
  uint64_t payload_bytes_ = 0;
  std::vector<std::unique_ptr<char[]>> blocks_;
  char* free_ = nullptr;
  size_t free_bytes_ = 0;
};

}  // namespace pipes::client
