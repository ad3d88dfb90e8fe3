#include "shuffle/run.h"

#include <fcntl.h>
#include <lz4.h>

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace pipes {
namespace {

constexpr size_t kLeastCompressedBytes = 4096;
constexpr size_t kLeastCompression = 4;
constexpr int kBlocksBetweenTrials = 64;

class RunReader final : public RecordSource {
 public:
  RunReader(const Run& run, uint32_t partition, Schema schema, size_t batch_records)
      : store_(run.store), schema_(schema), reader_(batch_records) {
    const std::span<const StoredBlock> blocks = run.blocks_of(partition);
    blocks_.assign(blocks.begin(), blocks.end());
  }

  Schema schema() const override { return schema_; }

  Batch read() override {
    Batch batch = reader_.read();
    while (batch.empty() && next_ < blocks_.size()) {
      reader_.open(store_->get(blocks_[next_++], buffer_), std::nullopt);
      batch = reader_.read();
    }
    return batch;
  }

 private:
  const std::shared_ptr<const RunStore> store_;
  const Schema schema_;
  std::vector<StoredBlock> blocks_;
  size_t next_ = 0;
  Buffer buffer_;
  BlockReader reader_;
};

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

void RunStore::release(std::span<StoredBlock> blocks) {
  if (is_closed_) return;
  uint64_t start = 0;
  uint64_t end = 0;
  // Parts of pages are left, since zeroing them would cost a write. A file system without holes keeps it all.
  const auto punch = [&] {
    constexpr uint64_t kPage = 4096;
    const auto first = static_cast<off_t>((start + kPage - 1) / kPage * kPage);
    const auto last = static_cast<off_t>(end / kPage * kPage);
    if (first < last && spill_)
      fallocate(spill_->fd(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, first, last - first);
  };
  for (StoredBlock& block : blocks) {
    const uint32_t size = std::exchange(block.stored_size, 0);
    if (size > 0 && block.memory != nullptr) free_memory(block.memory);
    if (size == 0 || block.memory != nullptr) continue;
    if (block.offset != end) {
      punch();
      start = block.offset;
    }
    end = block.offset + size;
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
  StoredBlock stored{partition, static_cast<uint32_t>(plain.size()), static_cast<uint32_t>(block.size())};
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
  if (buffer.spare() < needed) buffer = Buffer(needed + 1024);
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

std::span<const StoredBlock> Run::blocks_of(uint32_t partition) const {
  const auto before = [](const StoredBlock& a, const StoredBlock& b) { return a.partition < b.partition; };
  const auto [first, last] = std::equal_range(blocks.begin(), blocks.end(), StoredBlock{partition}, before);
  return {first, last};
}

void Run::release(uint32_t partition) {
  const std::span<const StoredBlock> found = blocks_of(partition);
  store->release(std::span(blocks).subspan(found.data() - blocks.data(), found.size()));
}

void RunWriter::take_block(std::span<char> block, std::optional<uint32_t> partition) {
  if (!run_.blocks.empty() && partition.value_or(0) < run_.blocks.back().partition) {
    throw PermanentError("sorted records go back from partition {} to {}", run_.blocks.back().partition,
                         partition.value_or(0));
  }
  run_.blocks.push_back(run_.store->put({block.data(), block.size()}, partition.value_or(0)));
  StoredBlock& stored = run_.blocks.back();
  stored.records = count() - run_.records;
  if (stored.memory == nullptr) run_.spilled_records += stored.records;
  run_.records = count();
}

Run RunWriter::take() {
  finish();
  return std::move(run_);
}

std::unique_ptr<RecordSource> open_run(const Run& run, uint32_t partition, Schema schema,
                                       size_t batch_records) {
  return std::make_unique<RunReader>(run, partition, schema, batch_records);
}

}  // namespace pipes
