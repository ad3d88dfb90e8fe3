#include "shuffle/run.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace pipes {
namespace {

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
  if (slabs_.empty() || used_of_last_slab_ + size + kPaddingBytes > slabs_.back()->size()) {
    // The first slab is too small for a huge page, which a small job would only pay for.
    const size_t usual = slabs_.empty() ? size_t{1} << 20 : size_t{32} << 20;
    const size_t wanted = std::min(std::max(usual, size + kPaddingBytes), budget_bytes_ - slab_bytes_);
    if (wanted < size + kPaddingBytes) return nullptr;
    slabs_.push_back(std::make_unique<Pages>(wanted));
    slab_bytes_ += wanted;
    used_of_last_slab_ = 0;
  }
  return slabs_.back()->data() + std::exchange(used_of_last_slab_, used_of_last_slab_ + size);
}

StoredBlock RunStore::put(std::string_view block, uint32_t partition) {
  StoredBlock stored{partition, static_cast<uint32_t>(block.size())};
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
  stored.checksum = checksum(block);
  spill_->write_at(stored.offset, block);
  return stored;
}

std::string_view RunStore::get(const StoredBlock& block, Buffer& buffer) const {
  if (block.memory != nullptr) return {block.memory, block.size};
  if (buffer.spare() < block.size) buffer = Buffer(block.size + 1024);
  const std::string_view bytes(buffer.data(), spill_->read_at(block.offset, buffer.data(), block.size));
  if (checksum(bytes) != block.checksum) {
    throw PermanentError("{} is damaged at byte {}: a checksum is wrong", spill_->name(), block.offset);
  }
  return bytes;
}

std::span<const StoredBlock> Run::blocks_of(uint32_t partition) const {
  const auto before = [](const StoredBlock& a, const StoredBlock& b) { return a.partition < b.partition; };
  const auto [first, last] = std::equal_range(blocks.begin(), blocks.end(), StoredBlock{partition}, before);
  return {first, last};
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
