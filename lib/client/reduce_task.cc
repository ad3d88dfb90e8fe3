#include "task.h"

namespace pipes::client {
namespace {

class ReduceTask final : public Context<HadoopPipes::ReduceContext>, public Task {
 public:
  ReduceTask(Session& session, const Message& request)
      : Context(session), piped_output_(request.numbers[1] != 0) {}

  void run(const HadoopPipes::Factory& factory) override {
    reducer_.reset(factory.createReducer(*this));
    if (!reducer_) throw Error("createReducer() returned NULL");
    writer_.reset(factory.createRecordWriter(*this));
    check_record_io("RecordWriter", writer_ != nullptr, piped_output_);

    after_group_ = session_.downlink.read();
    scope_.enter();
    while (after_group_.code == Code::kReduceKey) {
      assign(key_, after_group_.bytes[0]);
      in_group_ = true;
      reducer_->reduce(*this);
      while (nextValue()) {
      }
      progress();
    }
    scope_.leave();
    if (after_group_.code != Code::kClose) session_.downlink.refuse(after_group_, "REDUCE_KEY or CLOSE");
    reducer_->close();
    if (writer_) writer_->close();
  }

  void delete_objects() override {
    reducer_.reset();
    writer_.reset();
  }

  bool nextValue() override {
    if (!in_group_) return false;
    std::string_view value;
    if (!session_.downlink.read_short_value(value)) return read_any_value();
    assign(value_, value);
    progress();
    return true;
  }

  void emit(const std::string& key, const std::string& value) override {
    if (writer_) {
      writer_->emit(key, value);
    } else {
      session_.uplink.send_output(key, value);
    }
    progress();
  }

 private:
  [[gnu::noinline]] bool read_any_value() {
    const Message message = session_.downlink.read();
    if (message.code == Code::kReduceValue) {
      assign(value_, message.bytes[0]);
      progress();
      return true;
    }
    in_group_ = false;
    after_group_ = message;
    if (message.code != Code::kReduceKey && message.code != Code::kClose)
      session_.downlink.refuse(message, "REDUCE_VALUE, REDUCE_KEY or CLOSE");
    return false;
  }

  RecordScope scope_{"the reduce", &key_, nullptr, nullptr};
  bool in_group_ = false;
  Message after_group_;  // What ended the last key's values. Nothing is read while it waits.
  bool piped_output_;
  std::unique_ptr<HadoopPipes::Reducer> reducer_;
  std::unique_ptr<HadoopPipes::RecordWriter> writer_;
};

}  // namespace

std::unique_ptr<Task> make_reduce_task(Session& session, const Message& request) {
  return std::make_unique<ReduceTask>(session, request);
}

}  // namespace pipes::client
