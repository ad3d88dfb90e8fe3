#include "combine_buffer.h"

#include <algorithm>
#include <cstring>

#include "wire/message.h"

namespace pipes::client {
namespace {

constexpr size_t kLinkBytes = 1 + sizeof(char*);
constexpr size_t kMaxChunkBytes = size_t{16} << 10;
constexpr size_t kBlockBytes = size_t{1} << 20;

template <typename Word>
uint64_t load(const char* at) {
  Word word;
  std::memcpy(&word, at, sizeof word);
  return word;
}

// For keys of one length up to 8, each step can be undone: so equal hashes mean equal keys.
uint64_t hash_of(std::string_view key) {
  const auto mix = [](uint64_t bits) {
    bits *= 0x9e3779b97f4a7c15;
    return bits ^ bits >> 32;
  };
  const char* const at = key.data();
  const size_t size = key.size();
  uint64_t hash = size * 0xff51afd7ed558ccd;
  if (size > 8) {
    for (size_t i = 0; i + 8 < size; i += 8) hash = mix(hash ^ load<uint64_t>(at + i));
    hash ^= load<uint64_t>(at + size - 8);
  } else if (size >= 4) {
    hash ^= load<uint32_t>(at) << 32 | load<uint32_t>(at + size - 4);
  } else if (size > 0) {
    hash ^= load<uint8_t>(at) << 16 | load<uint8_t>(at + size / 2) << 8 | load<uint8_t>(at + size - 1);
  }
  return mix(mix(hash));
}

// The first 8 bytes, as a number that orders as they do.
uint64_t prefix_of(std::string_view key) {
  char bytes[8] = {};
  key.copy(bytes, sizeof bytes);
  return get_big_endian<uint64_t>(bytes);
}

}  // namespace

bool CombineBuffer::Group::next_value(const char*& cursor, std::string_view& value) const {
  if (cursor == at) return false;
  if (static_cast<signed char>(*cursor) == -1) std::memcpy(&cursor, cursor + 1, sizeof cursor);
  int64_t size = 0;
  get_vint(cursor, cursor + kMaxVintBytes, size);
  value = {std::exchange(cursor, cursor + size), static_cast<size_t>(size)};
  return true;
}

void CombineBuffer::add(std::string_view key, std::string_view value) {
  payload_bytes_ += key.size() + value.size();
  const uint64_t hash = hash_of(key);
  if (key.size() + value.size() > sizeof(Waiting::bytes)) {
    insert_waiting();
    return insert(hash, key, value);
  }
  __builtin_prefetch(&slot_at(hash));
  Waiting& pair = waiting_[waiting_count_++];
  pair.hash = hash;
  pair.key_size = static_cast<uint32_t>(key.size());
  pair.value_size = static_cast<uint32_t>(value.size());
  copy_short(copy_short(pair.bytes, key), value);
  if (waiting_count_ == waiting_.size()) insert_waiting();
}

void CombineBuffer::insert_waiting() {
  const std::span pairs(waiting_.data(), std::exchange(waiting_count_, 0));
  for (const Waiting& pair : pairs) __builtin_prefetch(slot_at(pair.hash).group);
  for (const Waiting& pair : pairs) {
    if (const Group* const group = slot_at(pair.hash).group) __builtin_prefetch(group->at);
  }
  for (const Waiting& pair : pairs)
    insert(pair.hash, {pair.bytes, pair.key_size}, {pair.bytes + pair.key_size, pair.value_size});
}

void CombineBuffer::insert(uint64_t hash, std::string_view key, std::string_view value) {
  const size_t room = vint_size_of(static_cast<int64_t>(value.size())) + value.size();
  Group* group = nullptr;
  for (size_t i = hash; group == nullptr; ++i) {
    Slot& slot = slot_at(i);
    if (slot.group == nullptr) {
      group = add_group(slot, hash, key, room);
    } else if (slot.hash == hash && slot.group->key_size == key.size() &&
               (key.size() <= 8 || slot.group->key() == key)) {
      group = slot.group;
    }
  }
  if (room > static_cast<size_t>(group->end - group->at)) add_chunk(*group, room);
  group->at = put_bytes(group->at, value);
}

CombineBuffer::Group* CombineBuffer::add_group(Slot& slot, uint64_t hash, std::string_view key, size_t room) {
  char* const place = allocate(sizeof(Group) + key.size() + room + kLinkBytes);
  char* const values = copy_short(place + sizeof(Group), key);
  auto* const group = new (place) Group{values, values + room, key.size(), 16};
  slot = {hash, group};

  if (++groups_ > slots_.size() / 2) {
    std::vector<Slot> larger(2 * slots_.size());
    for (const Slot& old : slots_) {
      if (old.group == nullptr) continue;
      size_t i = old.hash;
      while (larger[i & (larger.size() - 1)].group != nullptr) ++i;
      larger[i & (larger.size() - 1)] = old;
    }
    slots_ = std::move(larger);
  }
  return group;
}

void CombineBuffer::add_chunk(Group& group, size_t room) {
  group.chunk_size = std::min(2 * group.chunk_size, kMaxChunkBytes);
  const size_t size = std::max(group.chunk_size, room + kLinkBytes);
  char* const chunk = allocate(size);
  std::memcpy(put_vint(group.at, -1), &chunk, sizeof chunk);
  group.at = chunk;
  group.end = chunk + size - kLinkBytes;
}

char* CombineBuffer::allocate(size_t size) {
  if (size > kBlockBytes / 16) return blocks_.emplace_back(new char[size]).get();
  size = (size + alignof(Group) - 1) / alignof(Group) * alignof(Group);
  if (size > free_bytes_) free_ = blocks_.emplace_back(new char[free_bytes_ = kBlockBytes]).get();
  free_bytes_ -= size;
  return std::exchange(free_, free_ + size);
}

std::vector<const CombineBuffer::Group*> CombineBuffer::sorted_groups() {
  insert_waiting();
  // The table is done with, so its slots are sorted in place, with a key's prefix where its hash was.
  std::erase_if(slots_, [](const Slot& slot) { return slot.group == nullptr; });
  for (Slot& slot : slots_) slot.hash = prefix_of(slot.group->key());
  std::sort(slots_.begin(), slots_.end(), [](const Slot& a, const Slot& b) {
    return a.hash != b.hash ? a.hash < b.hash : a.group->key() < b.group->key();
  });
  std::vector<const Group*> groups(slots_.size());
  std::transform(slots_.begin(), slots_.end(), groups.begin(), [](const Slot& slot) { return slot.group; });
  return groups;
}

void CombineBuffer::clear() {
  slots_.assign(64, {});
  blocks_.clear();
  groups_ = waiting_count_ = payload_bytes_ = free_bytes_ = 0;
}

}  // namespace pipes::client
