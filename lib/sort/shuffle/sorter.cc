#include "shuffle/sorter.h"

#include <fmt/core.h>

#include <system_error>

#include "base/log.h"
#include "base/text.h"

namespace pipes {
namespace {

// Hadoop counts this much for each record in its sort buffer, beside the record's bytes.
constexpr uint64_t kHadoopRecordOverhead = 16;

// Takes what a combiner writes.
class CombinedRun final : public RecordSink {
 public:
  explicit CombinedRun(const Shuffle& shuffle)
      : key_type_(shuffle.schema().key),
        wrapper_(shuffle.order()),
        check_(shuffle.order()),
        writer_(shuffle.store()) {}

  void start(uint32_t partition) {
    writer_.set_partition(partition);
    check_.restart();
  }

  void write(const Batch& batch) override {
    if (is_in_order_) check_order(batch);
    writer_.write(wrapper_.wrap({batch.records}));
  }

  void finish() override {}
  Run take() { return writer_.take(); }

 private:
  void check_order(const Batch& batch) {
    const size_t index = check_.first_out_of_order({batch.records});
    if (index == batch.records.size()) return;
    is_in_order_ = false;
    std::string key;
    append_text(key, key_type_, batch.records[index].key);
    warn_hazard(
        "combiner order",
        fmt::format(
            "the combiner wrote the key \"{}\" out of order. Hadoop does not sort a combiner's output "
            "again, so the reducer may meet a key several times; a combiner must not change keys",
            excerpt(key)));
  }

  const Type key_type_;
  SortKeyWrapper wrapper_;
  OrderCheck check_;
  RunWriter writer_;
  bool is_in_order_ = true;
};

}  // namespace

void Sorter::write(const Batch& batch) {
  Batch rest = wrapper_.wrap(shuffle_.partition(batch, partitions_));
  while (!rest.empty()) {
    if (!buffer_) buffer_ = shuffle_.buffers().borrow();
    const size_t taken = buffer_->add(rest);
    if (taken > 0) {
      rest = rest.after(taken);
    } else if (!buffer_->empty()) {
      sort_buffer(true);
    } else {  // A record larger than the buffer is a run by itself.
      wait_for_sorts();
      RunWriter writer(store_);
      writer.write(rest.first(1));
      runs_.push_back(writer.take());
      rest = rest.after(1);
    }
  }
}

void Sorter::sort_buffer(bool may_overlap) {
  std::shared_ptr<SortBuffer> full = std::move(buffer_);
  const auto sort = [store = store_](const std::shared_ptr<SortBuffer>& buffer) {
    RunWriter writer(store);
    buffer->drain_to(writer);
    return writer.take();
  };
  const auto start = [&] { return buffer_ = may_overlap ? shuffle_.buffers().borrow_spare() : nullptr; };
  const auto sort_on_thread = [&] {
    try {
      sorts_.push_back(
          std::async(std::launch::async, [sort, loan = shuffle_.buffers().hand_over(full)]() mutable {
            return sort(std::exchange(loan, nullptr));
          }));
      return true;
    } catch (const std::system_error&) {
      return false;
    }
  };
  if (full->may_hold_large_record() || (!start() && sorts_.empty()) || !sort_on_thread()) {
    wait_for_sorts();
    return runs_.push_back(sort(full));
  }
  full.reset();
  // Waiting for the oldest sort frees a buffer sooner than sorting here would.
  while (!sorts_.empty() &&
         (!buffer_ || sorts_.front().wait_for(std::chrono::seconds(0)) == std::future_status::ready)) {
    runs_.push_back(sorts_.front().get());
    sorts_.pop_front();
    if (!buffer_) start();
  }
}

void Sorter::wait_for_sorts() {
  for (; !sorts_.empty(); sorts_.pop_front()) runs_.push_back(sorts_.front().get());
}

void Sorter::finish() {
  if (buffer_ && !buffer_->empty()) sort_buffer(false);
  buffer_.reset();
  wait_for_sorts();
}

void Sorter::add_sorted(RecordSource& source) {
  finish();
  RunWriter writer(store_);
  for (Batch batch; !(batch = source.read()).empty(); shuffle_.limits().check_stop())
    writer.write(wrapper_.wrap(batch));
  runs_.push_back(writer.take());
}

CombiningSorter::CombiningSorter(Shuffle& shuffle, Combiner combiner, uint64_t spill_bytes)
    : shuffle_(shuffle), combiner_(std::move(combiner)), spill_bytes_(spill_bytes) {
  start_spill();
}

void CombiningSorter::start_spill() {
  const ShuffleLimits& limits = shuffle_.limits();
  spill_ = std::make_unique<Sorter>(
      shuffle_, std::make_shared<RunStore>(limits.combiner_input_bytes, limits.spill_folder));
  bytes_ = 0;
}

void CombiningSorter::write(const Batch& batch) {
  for (Batch rest = batch; !rest.empty();) {
    size_t count = 0;
    for (; count < rest.records.size() && bytes_ < spill_bytes_; ++count) {
      bytes_ += rest.records[count].key.size() + rest.records[count].value.size() + kHadoopRecordOverhead;
    }
    spill_->write(rest.first(count));
    rest = rest.after(count);
    if (bytes_ >= spill_bytes_) combine();
  }
}

void CombiningSorter::combine() {
  spill_->finish();
  const std::vector<Run> sorted = spill_->take_runs();
  CombinedRun combined(shuffle_);
  for (const uint32_t partition : partitions_in(sorted)) {
    shuffle_.limits().check_stop();
    combined.start(partition);
    combiner_(*shuffle_.open(sorted, partition), combined);
  }
  runs_.push_back(combined.take());
  start_spill();
}

}  // namespace pipes
