#pragma once

#include <functional>

#include "record/record.h"
#include "task/attempt.h"

namespace pipes {

// Counts records, shows each batch to `observe`, and lets the attempt be stopped between batches.
class CountingSource final : public RecordSource {
 public:
  CountingSource(RecordSource& source, const Attempt& attempt, std::function<void(const Batch&)> observe = {})
      : source_(source), attempt_(attempt), observe_(std::move(observe)) {}

  Schema schema() const override { return source_.schema(); }

  Batch read() override {
    attempt_.context.check_stop();
    const Batch batch = source_.read();
    count += std::ssize(batch.records);
    if (observe_) observe_(batch);
    return batch;
  }

  int64_t count = 0;

 private:
  RecordSource& source_;
  const Attempt& attempt_;
  const std::function<void(const Batch&)> observe_;
};

class CountingSink final : public RecordSink {
 public:
  explicit CountingSink(RecordSink& sink, std::function<void(const Batch&)> observe = {})
      : sink_(sink), observe_(std::move(observe)) {}

  void write(const Batch& batch) override {
    count += std::ssize(batch.records);
    if (observe_) observe_(batch);
    sink_.write(batch);
  }
  void release_memory() override { sink_.release_memory(); }
  void finish() override { sink_.finish(); }

  int64_t count = 0;

 private:
  RecordSink& sink_;
  const std::function<void(const Batch&)> observe_;
};

}  // namespace pipes
