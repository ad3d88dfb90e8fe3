#include "spread/shelf.h"

namespace pipes {

Shelf::Block::Block(Shelf& shelf, std::string_view bytes, std::optional<uint32_t> partition)
    : shelf_(shelf), partition_(partition) {
  if (std::ssize(bytes) > shelf.spare_bytes_) {
    spilled_ = shelf.spill_.put(bytes, 0);
    return;
  }
  padded_.reserve(bytes.size() + kPaddingBytes);
  padded_.append(bytes).append(kPaddingBytes, '\0');
  shelf.spare_bytes_ -= std::ssize(padded_);
}

Shelf::Block::~Block() {
  shelf_.spare_bytes_ += std::ssize(padded_);
  if (spilled_) shelf_.spill_.release({&*spilled_, 1});
}

void Shelf::Block::open_in(BlockReader& reader, Buffer& buffer) const {
  reader.open(spilled_ ? shelf_.spill_.get(*spilled_, buffer)
                       : std::string_view(padded_).substr(0, padded_.size() - kPaddingBytes),
              partition_);
}

Batch ShelfReader::read() {
  Batch batch = reader_.read();
  while (batch.empty()) {
    block_.reset();
    block_ = next_();
    if (!block_) break;
    block_->open_in(reader_, buffer_);
    batch = reader_.read();
  }
  return batch;
}

}  // namespace pipes
