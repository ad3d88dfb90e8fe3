#include "host/feed.h"

#include <utility>

namespace pipes {

bool Feed::is_empty() {
  first_ = source_.read();
  return first_->empty();
}

Batch Feed::read() {
  const Batch batch = first_ ? *std::exchange(first_, std::nullopt) : source_.read();
  count_ += batch.records.size();
  return batch;
}

}  // namespace pipes
