#include "shuffle/run.h"

#include <fcntl.h>
#include <lz4.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"

namespace pipes {
namespace {

constexpr size_t kLeastCompressedBytes = 4096;
constexpr size_t kLeastCompression = 4;
constexpr int kBlocksBetweenTrials = 64;
constexpr uint64_t kFilePageBytes = 4096;

constexpr size_t kPageEntries = 64;
constexpr size_t kRootEntries = 2;

// A copy of a page of an index, since a store does not align what it keeps.
class IndexPage {
 public:
  IndexPage(const RunStore& store, const StoredBlock& page) : count_(page.size / sizeof(StoredBlock)) {
    Buffer buffer;
    std::memcpy(entries_.data(), store.get(page, buffer).data(), page.size);
  }

  std::span<const StoredBlock> entries() const { return {entries_.data(), count_}; }

 private:
  size_t count_;
  std::array<StoredBlock, kPageEntries> entries_;
};

void walk_entries(const RunStore& store, std::span<const StoredBlock> entries,
                  const std::function<void(const StoredBlock&)>& visit) {
  for (const StoredBlock& entry : entries) {
    if (entry.is_page()) walk_entries(store, IndexPage(store, entry).entries(), visit);
    visit(entry);
  }
}

// Releases blocks many at a time, so that neighbours in the file make one hole.
class Releaser {
 public:
  explicit Releaser(RunStore& store) : store_(store) {}
  Releaser(const Releaser&) = delete;
  ~Releaser() { store_.release(blocks_); }

  void add(const StoredBlock& block) {
    if (blocks_.size() == 1024) store_.release(std::exchange(blocks_, {}));
    blocks_.push_back(block);
  }

 private:
  RunStore& store_;
  std::vector<StoredBlock> blocks_;
};

// A block that is not plain in memory is read into a buffer. Its records are decoded a batch at a time, and
// the merge keeps a copy of one key, which counts only if a large record has swollen the block.
uint32_t bytes_to_read(const StoredBlock& block) {
  const bool is_compressed = block.stored_size < block.size;
  uint64_t bytes = 768 + std::min<uint64_t>(uint64_t{block.size} * 48, 10 << 10);
  if (is_compressed) bytes += block.size;
  if (block.memory == nullptr) bytes += block.stored_size;
  if (block.size > BlockWriter::kBlockBytes * 9 / 8) bytes += block.size;
  return std::min<uint64_t>(bytes, UINT32_MAX);
}

class RunReader final : public RecordSource {
 public:
  RunReader(BlockCursor blocks, Schema schema, size_t batch_records)
      : blocks_(std::move(blocks)), schema_(schema), reader_(batch_records), position_(blocks_.position()) {}

  Schema schema() const override { return schema_; }

  Batch read() override {
    const RunSlice& slice = blocks_.slice();
    while (position_ < slice.end) {
      const Batch batch = read_unsliced();
      if (batch.empty()) break;
      const uint64_t first = std::exchange(position_, position_ + batch.records.size());
      const uint64_t begin = std::max(first, slice.begin);
      const uint64_t end = std::min(position_, slice.end);
      if (begin < end) return {batch.records.subspan(begin - first, end - begin)};
    }
    buffer_.shrink_to(0);
    return {};
  }

 private:
  Batch read_unsliced() {
    Batch batch = reader_.read();
    while (batch.empty() && !blocks_.empty()) {
      reader_.open(blocks_.store().get(blocks_.take(), buffer_), std::nullopt);
      batch = reader_.read();
    }
    return batch;
  }

  BlockCursor blocks_;
  const Schema schema_;
  Buffer buffer_;
  BlockReader reader_;
  uint64_t position_;
};

uint64_t weigh(std::string_view block, const Scale& scale) {
  BlockReader reader(256);
  reader.open(block, std::nullopt);
  uint64_t weight = 0;
  for (Batch batch; !(batch = reader.read()).empty();) weight += scale(batch.records);
  return weight;
}

}  // namespace

char* RunStore::allocate(size_t size) {
  if (open_slab_ == nullptr || open_slab_->used_bytes + size + kPaddingBytes > open_slab_->pages->size()) {
    // The first slab is too small for a huge page, which a small job would only pay for.
    const size_t usual = open_slab_ == nullptr ? size_t{1} << 20 : size_t{32} << 20;
    const size_t wanted = std::min(std::max(usual, size + kPaddingBytes), budget_bytes_ - slab_bytes_);
    if (wanted < size + kPaddingBytes) return nullptr;
    auto pages = std::make_unique<Pages>(wanted);
    open_slab_ = &slabs_[pages->data()];
    open_slab_->pages = std::move(pages);
    slab_bytes_ += wanted;
  }
  ++open_slab_->live_blocks;
  return open_slab_->pages->data() + std::exchange(open_slab_->used_bytes, open_slab_->used_bytes + size);
}

// A slab is used again, or returned, once none of its blocks is left.
void RunStore::free_memory(const char* memory) {
  const std::lock_guard lock(mutex_);
  const auto entry = std::prev(slabs_.upper_bound(memory));
  Slab& slab = entry->second;
  if (--slab.live_blocks > 0) return;
  slab.used_bytes = 0;
  if (&slab == open_slab_) return;
  slab_bytes_ -= slab.pages->size();
  slabs_.erase(entry);
}

size_t RunStore::spare_bytes() {
  const std::lock_guard lock(mutex_);
  return budget_bytes_ - slab_bytes_;
}

void RunStore::release(std::span<const StoredBlock> blocks) {
  if (is_closed_) return;
  uint64_t start = 0;
  uint64_t end = 0;
  // Parts of pages are left, since zeroing them would cost a write. A file system without holes keeps it all.
  const auto punch = [&] {
    const auto first = static_cast<off_t>((start + kFilePageBytes - 1) / kFilePageBytes * kFilePageBytes);
    const auto last = static_cast<off_t>(end / kFilePageBytes * kFilePageBytes);
    if (first < last && spill_)
      fallocate(spill_->fd(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, first, last - first);
  };
  for (const StoredBlock& block : blocks) {
    if (block.memory != nullptr) {
      free_memory(block.memory);
      continue;
    }
    if (block.offset != end) {
      punch();
      start = block.offset;
    }
    end = block.offset + block.stored_size;
  }
  punch();
}

// LZ4 is quicker than fresh memory only on data that shrinks severalfold, as padded records do. Other data is
// tried now and then.
std::string_view RunStore::compress(std::string_view block, Buffer& buffer) {
  if (block.size() < kLeastCompressedBytes || block.size() > 2 * BlockWriter::kBlockBytes) return block;
  if (blocks_until_trial_ > 0 && --blocks_until_trial_ > 0) return block;
  const size_t room = block.size() / kLeastCompression;
  const int size = LZ4_compress_default(block.data(), buffer.room(room), static_cast<int>(block.size()),
                                        static_cast<int>(room));
  if (size == 0) blocks_until_trial_ = kBlocksBetweenTrials;
  return size > 0 ? std::string_view(buffer.data(), static_cast<size_t>(size)) : block;
}

StoredBlock RunStore::put(std::string_view plain, uint32_t partition) {
  Buffer buffer;
  const std::string_view block = compress(plain, buffer);
  StoredBlock stored{partition, partition, static_cast<uint32_t>(plain.size()),
                     static_cast<uint32_t>(block.size())};
  std::unique_lock lock(mutex_);
  if (char* const memory = allocate(block.size())) {
    lock.unlock();
    block.copy(memory, block.size());
    stored.memory = memory;
    return stored;
  }
  if (!spill_) spill_ = File::temporary(spill_folder_);
  stored.offset = std::exchange(spill_bytes_, spill_bytes_ + block.size());
  lock.unlock();
  stored.checksum = static_cast<uint32_t>(checksum(block));
  spill_->write_at(stored.offset, block);
  return stored;
}

std::string_view RunStore::get(const StoredBlock& block, Buffer& buffer) const {
  const bool is_compressed = block.stored_size < block.size;
  if (block.memory != nullptr && !is_compressed) return {block.memory, block.size};
  const size_t needed =
      size_t{block.size} + (is_compressed && block.memory == nullptr ? block.stored_size : 0);
  buffer.shrink_to(std::min(needed, buffer.spare()));
  if (buffer.spare() < needed) buffer = Buffer(needed + needed / 128);
  const char* stored = block.memory;
  if (stored == nullptr) {
    char* const place = buffer.data() + needed - block.stored_size;
    stored = place;
    if (static_cast<uint32_t>(checksum({place, spill_->read_at(block.offset, place, block.stored_size)})) !=
        block.checksum)
      throw PermanentError("{} is damaged at byte {}: a checksum is wrong", spill_->name(), block.offset);
  }
  if (is_compressed &&
      std::cmp_not_equal(LZ4_decompress_safe(stored, buffer.data(), static_cast<int>(block.stored_size),
                                             static_cast<int>(block.size)),
                         block.size))
    throw PermanentError("a compressed block of sorted records is damaged");
  return {buffer.data(), block.size};
}

Run::~Run() {
  if (!store || store->is_closed()) return;
  try {
    Releaser releaser(*store);
    walk([&](const StoredBlock& block) { releaser.add(block); });
  } catch (const std::exception&) {
    // Only space is lost, and only until the store goes.
  }
}

void Run::walk(const std::function<void(const StoredBlock&)>& visit) const {
  walk_entries(*store, root, visit);
}

void Run::release(uint32_t partition) const {
  if (largest_block_bytes < 2 * kFilePageBytes) return;  // Finding them would cost more than they take.
  Releaser releaser(*store);
  for (BlockCursor blocks(*this, partition); !blocks.empty();) releaser.add(blocks.take());
}

BlockCursor::BlockCursor(const RunSlice& slice, uint32_t partition)
    : store_(slice.run->store), slice_(slice), partition_(partition) {
  push(slice.run->root);
  descend();
  while (!empty() && position_ + peek().records <= slice.begin) take();
}

void BlockCursor::push(std::span<const StoredBlock> entries) {
  const auto first = std::ranges::lower_bound(entries, partition_, {}, &StoredBlock::last_partition);
  const auto last = std::ranges::upper_bound(first, entries.end(), partition_, {}, &StoredBlock::partition);
  pending_.insert(pending_.end(), std::reverse_iterator(last), std::reverse_iterator(first));
}

void BlockCursor::descend() {
  while (!pending_.empty() && pending_.back().is_page()) {
    const IndexPage page(*store_, pending_.back());
    pending_.pop_back();
    push(page.entries());
  }
}

StoredBlock BlockCursor::take() {
  const StoredBlock block = pending_.back();
  pending_.pop_back();
  position_ += block.records;
  descend();
  return block;
}

size_t BlockCursor::reading_bytes() const {
  size_t most = 0;
  for (const StoredBlock& block : pending_) most = std::max<size_t>(most, block.reading_bytes);
  return most;
}

void RunWriter::take_block(std::span<char> block, std::optional<uint32_t> its_partition) {
  const uint32_t partition = its_partition.value_or(0);
  if (partition < last_partition_)
    throw PermanentError("sorted records go back from partition {} to {}", last_partition_, partition);
  last_partition_ = partition;
  StoredBlock& stored = levels_[0].emplace_back(run_.store->put({block.data(), block.size()}, partition));
  stored.records = count() - run_.records;
  run_.records = count();
  if (const Scale& scale = run_.store->scale()) stored.weight = weigh({block.data(), block.size()}, scale);
  run_.weight += stored.weight;
  stored.reading_bytes = bytes_to_read(stored);
  if (stored.memory == nullptr) run_.spilled_records += stored.records;
  run_.largest_block_bytes = std::max(run_.largest_block_bytes, stored.stored_size);
  for (size_t level = 0; levels_[level].size() == kPageEntries; ++level) write_page(level);
}

void RunWriter::write_page(size_t level) {
  if (level + 1 == levels_.size()) levels_.emplace_back();
  std::vector<StoredBlock>& entries = levels_[level];
  StoredBlock& page = levels_[level + 1].emplace_back(
      run_.store->put({reinterpret_cast<const char*>(entries.data()), entries.size() * sizeof(StoredBlock)},
                      entries[0].partition));
  page.last_partition = entries.back().last_partition;
  page.reading_bytes = std::ranges::max(entries, {}, &StoredBlock::reading_bytes).reading_bytes;
  entries.clear();
}

void RunWriter::gather_root() {
  for (; !levels_.empty(); levels_.pop_back())
    run_.root.insert(run_.root.end(), levels_.back().begin(), levels_.back().end());
}

Run RunWriter::take() {
  finish();
  for (size_t level = 0; level < levels_.size(); ++level) {
    if (levels_[level].size() > (level + 1 == levels_.size() ? kRootEntries : 0)) write_page(level);
  }
  gather_root();
  return std::move(run_);
}

std::unique_ptr<RecordSource> open_run(BlockCursor blocks, Schema schema, size_t batch_records) {
  return std::make_unique<RunReader>(std::move(blocks), schema, batch_records);
}

}  // namespace pipes
