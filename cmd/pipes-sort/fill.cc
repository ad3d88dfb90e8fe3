#include "fill.h"

#include <algorithm>

#include "segment/gather.h"
#include "shuffle/sorter.h"
#include "text_pieces.h"

namespace pipes {
namespace {

// Passes records on, and clears `is_in_order` unless it sees that they are.
class OrderWatch final : public RecordSource {
 public:
  OrderWatch(RecordSource& source, const KeyOrder& order, bool& is_in_order)
      : source_(source), check_(order), is_in_order_(is_in_order) {}

  Schema schema() const override { return source_.schema(); }

  Batch read() override {
    const Batch batch = source_.read();
    // The check makes copies, for which the bound on memory has no room if a record is large.
    const auto is_large = [](const Record& record) {
      return record.key.size() + record.value.size() > Buffer::kLargeBytes;
    };
    is_in_order_ = is_in_order_ && std::ranges::none_of(batch.records, is_large) &&
                   check_.first_out_of_order(batch) == batch.records.size();
    return batch;
  }

 private:
  RecordSource& source_;
  OrderCheck check_;
  bool& is_in_order_;
};

void add_runs(Shuffle& shuffle, int rank, Sorter& sorter) {
  sorter.finish();
  shuffle.add(rank, sorter.take_runs());
}

// The pieces take the ranks from `first_rank` on.
void sort_pieces(Shuffle& shuffle, int first_rank, const TextPieces& pieces, Crew& crew) {
  crew.run(pieces.count(), [&](size_t number) {
    Sorter sorter(shuffle, shuffle.store());
    pieces.copy_piece(number, [&](const Batch& batch) {
      crew.check_stop();
      sorter.write(batch);
    });
    add_runs(shuffle, first_rank + static_cast<int>(number), sorter);
  });
}

}  // namespace

bool fill_shuffle(Shuffle& shuffle, Segments& segments, const Configuration& conf, Crew& crew,
                  bool checks_order) {
  bool is_in_order = true;
  int rank = 0;
  Sorter sorter(shuffle, shuffle.store());
  do {
    if (check_segment(segments, conf, shuffle.schema())) {
      is_in_order = is_in_order && checks_order;
      OrderWatch watch(segments.records(), shuffle.order(), is_in_order);
      sorter.add_sorted(watch);
    } else if (const TextPieces pieces(segments, crew.threads()); pieces.count() > 0) {
      add_runs(shuffle, rank++, sorter);
      sort_pieces(shuffle, rank, pieces, crew);
      rank += static_cast<int>(pieces.count());
    } else {
      copy_records(*open_unsorted(segments, shuffle.partitions()), sorter);
    }
  } while (segments.next());
  add_runs(shuffle, rank, sorter);
  shuffle.end_sorting();
  return is_in_order;
}

}  // namespace pipes
