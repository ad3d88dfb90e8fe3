// A tree of losers with offset-value codes. Each key is summed up by where it first differs from the key that
// last beat it, and by its bytes there. Two codes against one base order as their keys do, so nearly every
// match compares two integers, however long a prefix the keys share.
#include "shuffle/merge.h"

#include <utility>

#include "record/compare.h"

namespace pipes {
namespace {

constexpr size_t kColumnBytes = 4;
constexpr int kColumnShift = 35;
constexpr uint64_t kLastColumn = kMaxRecordBytes / kColumnBytes * 3;
constexpr uint64_t kSameKey = 0;
constexpr uint64_t kExhausted = UINT64_MAX;

// The code of `key` against a lesser key with which it shares `shared` bytes: a later column is less, and
// then come the column's bytes and their number.
uint64_t code_of(std::string_view key, size_t shared) {
  const size_t column = shared / kColumnBytes;
  const size_t size = std::min(kColumnBytes, key.size() - column * kColumnBytes);
  return (kLastColumn - column) << kColumnShift |
         leading_bytes(key.data() + column * kColumnBytes, size) >> 29 | size;
}

// For keys that share exactly `shared` bytes.
bool is_less(std::string_view a, std::string_view b, size_t shared) {
  return shared < b.size() && (shared == a.size() ||
                               static_cast<unsigned char>(a[shared]) < static_cast<unsigned char>(b[shared]));
}

class Merge final : public RecordSource {
 public:
  Merge(std::vector<std::unique_ptr<RecordSource>> runs, Schema schema)
      : schema_(schema), cursors_(runs.size()), losers_(runs.size()), output_(kBatchRecords) {
    for (size_t i = 0; i < runs.size(); ++i) cursors_[i].source = std::move(runs[i]);
    if (!cursors_.empty()) winner_ = play_from(1);
  }

  Schema schema() const override { return schema_; }

  Batch read() override {
    if (winner_.code == kExhausted) return {};
    Player winner = winner_;
    Cursor* cursor = &cursors_[winner.run];
    if (cursor->next == cursor->end) refill(*cursor);

    Record* out = output_.data();
    Record* const limit = out + output_.size();
    std::string_view base = base_;
    do {
      if (cursor->next == cursor->end) {
        winner = replay({kExhausted, winner.run});
        if (winner.code == kExhausted) break;
        cursor = &cursors_[winner.run];
        base = cursor->next->key;
      } else if (const std::string_view key = cursor->next->key; !same_view(key, base)) {
        const size_t shared = common_prefix(key, base);
        if (is_less(base, key, shared)) [[likely]] {
          winner = replay({code_of(key, shared), winner.run});
          cursor = &cursors_[winner.run];
          base = cursor->next->key;
        } else if (key.size() == base.size() && shared == key.size()) {
          base = key;
        }
      }
      *out++ = *cursor->next++;
    } while (out < limit &&
             cursor->next != cursor->end);  // A refill would end the life of views in the output.
    winner_ = winner;
    base_ = base;
    return {{output_.data(), out}};
  }

 private:
  struct Cursor {
    const Record* next = nullptr;
    const Record* end = nullptr;
    std::unique_ptr<RecordSource> source;

    void read() {
      const std::span<const Record> records = source->read().records;
      next = records.data();
      end = next + records.size();
    }
  };

  struct Player {
    uint64_t code;
    size_t run;
  };

  void refill(Cursor& cursor) {
    if (base_.data() != saved_base_.data()) {
      saved_base_.clear();
      saved_base_.append(base_);
      base_ = saved_base_.view();
    }
    cursor.read();
  }

  // The first matches, in the subtree at `node`. Codes are against the empty key.
  Player play_from(size_t node) {
    if (node >= cursors_.size()) {
      const size_t run = node - cursors_.size();
      Cursor& cursor = cursors_[run];
      cursor.read();
      if (cursor.next == cursor.end) return {kExhausted, run};
      return {cursor.next->key.empty() ? kSameKey : code_of(cursor.next->key, 0), run};
    }
    losers_[node] = play_from(2 * node);
    const Player winner = play(play_from(2 * node + 1), losers_[node]);
    if (node == 1 && winner.code != kExhausted) base_ = cursors_[winner.run].next->key;
    return winner;
  }

  Player replay(Player player) {
    for (size_t node = (player.run + cursors_.size()) / 2; node > 0; node /= 2)
      player = play(player, losers_[node]);
    return player;
  }

  // Returns the winner and leaves the loser in `other`. The outcome is a coin toss, so it takes no branch.
  Player play(Player player, Player& other) const {
    if (player.code == other.code) [[unlikely]]
      return break_tie(player, other);
    const uint64_t swap = -static_cast<uint64_t>(other.code < player.code);
    const Player change = {(player.code ^ other.code) & swap, (player.run ^ other.run) & swap};
    other = {other.code ^ change.code, other.run ^ change.run};
    return {player.code ^ change.code, player.run ^ change.run};
  }

  [[gnu::noinline]] Player break_tie(Player player, Player& other) const {
    if (other.run < player.run) std::swap(player, other);
    if (player.code == kExhausted || player.code == kSameKey) return player;
    std::string_view key = cursors_[player.run].next->key;
    std::string_view other_key = cursors_[other.run].next->key;
    const size_t shared =
        common_prefix(key, other_key, (kLastColumn - (player.code >> kColumnShift)) * kColumnBytes);
    if (is_less(other_key, key, shared)) {
      std::swap(player, other);
      std::swap(key, other_key);
    }
    other.code = shared == other_key.size() ? kSameKey : code_of(other_key, shared);
    return player;
  }

  const Schema schema_;
  std::vector<Cursor> cursors_;
  std::vector<Player>
      losers_;  // By node; node n plays the winners of 2n and 2n + 1, and runs are the leaves.
  Player winner_ = {kExhausted, 0};

  // The greatest key given out so far, which is the winner's unless its run is out of order.
  std::string_view base_;
  Buffer saved_base_;
  std::vector<Record> output_;
};

}  // namespace

std::unique_ptr<RecordSource> merge_runs(std::vector<std::unique_ptr<RecordSource>> runs, Schema schema) {
  if (runs.size() == 1) return std::move(runs[0]);
  return std::make_unique<Merge>(std::move(runs), schema);
}

}  // namespace pipes
