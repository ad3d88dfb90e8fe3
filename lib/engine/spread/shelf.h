#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include "shuffle/run.h"

namespace pipes {

// Where blocks of records wait between two threads: in memory up to a budget, and then in a nameless file.
// Thread-safe.
class Shelf {
 public:
  // Gives its space back when it is destroyed.
  class Block {
   public:
    Block(Shelf& shelf, std::string_view bytes, std::optional<uint32_t> partition);
    Block(const Block&) = delete;
    ~Block();

    // The block and `buffer` must outlive the reader's batches.
    void open_in(BlockReader& reader, Buffer& buffer) const;

   private:
    Shelf& shelf_;
    const std::optional<uint32_t> partition_;
    std::string padded_;
    std::optional<StoredBlock> spilled_;
  };

  Shelf(uint64_t budget_bytes, const std::string& spill_folder)
      : spare_bytes_(static_cast<int64_t>(budget_bytes)), spill_(0, spill_folder) {}

 private:
  std::atomic<int64_t> spare_bytes_;
  RunStore spill_;
};

// Packs records into blocks on a shelf. finish() only ends a block, so more records may follow.
class ShelfWriter final : public BlockWriter {
 public:
  using Take = std::function<void(std::unique_ptr<Shelf::Block>)>;

  ShelfWriter(Shelf& shelf, Take take)
      : BlockWriter(Partitions::kMixed, 0), shelf_(shelf), take_(std::move(take)) {}

  void finish() override { end_block(); }

 private:
  void take_block(std::span<char> block, std::optional<uint32_t> partition) override {
    take_(std::make_unique<Shelf::Block>(shelf_, std::string_view(block.data(), block.size()), partition));
  }

  Shelf& shelf_;
  const Take take_;
};

// Reads the blocks that `next` gives, until it gives null.
class ShelfReader final : public RecordSource {
 public:
  using Next = std::function<std::unique_ptr<Shelf::Block>()>;

  ShelfReader(Schema schema, Next next) : schema_(schema), next_(std::move(next)) {}

  Schema schema() const override { return schema_; }
  Batch read() override;

 private:
  const Schema schema_;
  const Next next_;
  std::unique_ptr<Shelf::Block> block_;
  Buffer buffer_;
  BlockReader reader_;
};

}  // namespace pipes
