#include "host/feed.h"

#include <utility>

#include "base/text.h"

namespace pipes {
namespace {

constexpr size_t kShownBytes = 80;

// Typed bytes cannot be read once they are cut.
Type type_when_cut(Type type) { return type == Type::kTypedBytes ? Type::kBytes : type; }

}  // namespace

bool Feed::is_empty() {
  first_ = source_.read();
  return first_->empty();
}

Batch Feed::read() {
  const Batch batch = first_ ? *std::exchange(first_, std::nullopt) : source_.read();
  count_ += batch.records.size();
  for (const Record& record : batch.records.last(std::min(last_.size(), batch.records.size()))) {
    auto& [key, value] = last_[kept_++ % last_.size()];
    key = record.key.substr(0, 2 * kShownBytes);
    value = record.value.substr(0, 2 * kShownBytes);
  }
  return batch;
}

std::string Feed::last_records() const {
  std::vector<std::string> quoted;
  for (size_t i = kept_ - std::min(kept_, last_.size()); i < kept_; ++i) {
    const auto& [key, value] = last_[i % last_.size()];
    std::string text;
    if (shows_keys_) append_text(text, type_when_cut(schema().key), key);
    if (shows_keys_) text += '\t';
    append_text(text, type_when_cut(schema().value), value);
    quoted.push_back('"' + excerpt(text, kShownBytes) + '"');
  }
  return join(quoted, ", ");
}

}  // namespace pipes
