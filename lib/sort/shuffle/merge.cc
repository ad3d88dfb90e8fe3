// A tree of losers with offset-value codes. Each key is summed up by where it first differs from the key that
// last beat it, and by its bytes there. Two codes against one base order as their keys do, so nearly every
// match compares two integers, however long a prefix the keys share.
#include "shuffle/merge.h"

#include <bit>
#include <utility>

#include "record/compare.h"

namespace pipes {
namespace {

constexpr size_t kColumnBytes = 4;
constexpr int kColumnShift = 35;
constexpr uint64_t kLastColumn = kMaxRecordBytes / kColumnBytes * 3;
constexpr uint64_t kSizeMask = 7;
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

// A run's next records. Their codes are made a batch at a time, since none depends on another, which leaves
// only the matches on the merge's critical path.
class Cursor {
 public:
  Cursor() = default;
  explicit Cursor(std::unique_ptr<RecordSource> source) : source_(std::move(source)) {}

  const Record* next = nullptr;
  const Record* end = nullptr;
  const uint64_t* next_code = &kExhausted;

  // Copies the next record, and as many after it with the same key as are at hand and fit.
  Record* take_key(Record* out, const Record* limit) {
    const Record* record = next;
    const uint64_t* code = next_code;
    do {
      *out++ = *record++;
    } while (*++code == kSameKey && out < limit);
    next = record;
    next_code = code;
    return out;
  }

  void read() {
    if (greatest_.data() != saved_.data()) {
      saved_.clear();
      saved_.append(greatest_);
    }
    const std::span<const Record> records = source_->read().records;
    codes_.resize(std::max(codes_.size(), records.size() + 1));
    uint64_t* code = codes_.data();
    std::string_view greatest = saved_.view();
    for (const Record& record : records) {
      *code = kSameKey;
      if (!same_view(record.key, greatest)) {
        const size_t shared = common_prefix(record.key, greatest);
        if (is_less(greatest, record.key, shared)) *code = code_of(record.key, shared);
        if (*code != kSameKey || shared == greatest.size()) greatest = record.key;
      }
      ++code;
    }
    *code = kExhausted;  // It stops take_key().
    greatest_ = greatest;
    if (saved_.size() > Buffer::kLargeBytes && (records.empty() || greatest.data() != saved_.data())) {
      saved_ = Buffer();
      if (records.empty()) greatest_ = saved_.view();
    }
    next = records.data();
    end = next + records.size();
    next_code = records.empty() ? &kExhausted : codes_.data();
  }

 private:
  std::unique_ptr<RecordSource> source_;
  std::vector<uint64_t> codes_;

  // What each code is against: the key before it, unless the run is out of order.
  Buffer saved_;
  std::string_view greatest_ = saved_.view();
};

class Merge final : public RecordSource {
 public:
  // Empty runs fill the tree, so that each replay is as long as the last and its end is predicted.
  Merge(std::vector<std::unique_ptr<RecordSource>> runs, Schema schema)
      : schema_(schema),
        cursors_(std::bit_ceil(runs.size())),
        losers_(cursors_.size()),
        output_(kBatchRecords) {
    for (size_t i = 0; i < runs.size(); ++i) (cursors_[i] = Cursor(std::move(runs[i]))).read();
    winner_ = play_from(1);
  }

  Schema schema() const override { return schema_; }

  Batch read() override {
    Player winner = winner_;
    if (winner.code == kExhausted) return {};
    Cursor* cursor = &cursors_[winner.run];
    if (cursor->next == cursor->end) cursor->read();

    Record* out = output_.data();
    Record* const limit = out + output_.size();
    do {
      if (const uint64_t code = *cursor->next_code; code != kSameKey && has_begun_) {
        winner = replay({code, winner.run});
        if (winner.code == kExhausted) break;
        cursor = &cursors_[winner.run];
      }
      has_begun_ = true;
      out = cursor->take_key(out, limit);
    } while (out < limit &&
             cursor->next != cursor->end);  // A read would end the life of views in the output.
    winner_ = winner;
    return {{output_.data(), out}};
  }

 private:
  struct Player {
    uint64_t code;
    size_t run;
  };

  // The first matches, in the subtree at `node`.
  Player play_from(size_t node) {
    if (node >= cursors_.size()) return {*cursors_[node - cursors_.size()].next_code, node - cursors_.size()};
    losers_[node] = play_from(2 * node);
    return play(play_from(2 * node + 1), losers_[node]);
  }

  Player replay(Player player) {
    Player* const losers = losers_.data();
    for (size_t node = (player.run + losers_.size()) / 2; node > 0; node /= 2)
      player = play(player, losers[node]);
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

  // The winner keeps its code, and the loser gets one against the winner.
  Player break_tie(Player player, Player& other) const {
    uint64_t code = kSameKey;
    uint64_t other_code = kSameKey;
    if (player.code != kExhausted && (player.code & kSizeMask) == kColumnBytes) {
      const std::string_view key = cursors_[player.run].next->key;
      const std::string_view other_key = cursors_[other.run].next->key;
      const size_t shared =
          common_prefix(key, other_key, (kLastColumn + 1 - (player.code >> kColumnShift)) * kColumnBytes);
      code = code_of(key, shared);
      other_code = code_of(other_key, shared);
    }
    const bool is_same = code == other_code;
    const size_t swap = (player.run ^ other.run) &
                        -static_cast<size_t>((other_code < code) | (is_same & (other.run < player.run)));
    other = {player.code == kExhausted ? kExhausted
             : is_same                 ? kSameKey
                                       : std::max(code, other_code),
             other.run ^ swap};
    return {player.code, player.run ^ swap};
  }

  const Schema schema_;
  std::vector<Cursor> cursors_;
  // By node; node n plays the winners of 2n and 2n + 1, and runs are the leaves.
  std::vector<Player> losers_;
  Player winner_ = {kExhausted, 0};
  bool has_begun_ = false;
  std::vector<Record> output_;
};

}  // namespace

std::unique_ptr<RecordSource> merge_runs(std::vector<std::unique_ptr<RecordSource>> runs, Schema schema) {
  if (runs.size() == 1) return std::move(runs[0]);
  return std::make_unique<Merge>(std::move(runs), schema);
}

}  // namespace pipes
