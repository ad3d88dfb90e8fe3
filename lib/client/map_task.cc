#include "combine_buffer.h"
#include "keys.h"
#include "task.h"

namespace pipes::client {
namespace {

// Where a map's pairs go once they are combined.
struct MapOutput {
  void send(const std::string& key, const std::string& value) {
    if (partitioner) {
      uplink.send_output(partitioner->partition(key, reducers), key, value);
    } else {
      uplink.send_output(key, value);
    }
  }

  Uplink& uplink;
  int reducers;
  std::unique_ptr<HadoopPipes::Partitioner> partitioner;
};

class CombineContext final : public Context<HadoopPipes::ReduceContext> {
 public:
  CombineContext(Session& session, MapOutput& output) : Context(session), output_(output) {}

  void combine(HadoopPipes::Reducer& combiner, CombineBuffer& buffer) {
    scope_.enter();
    for (const CombineBuffer::Group* group : buffer.sorted_groups()) {
      group_ = group;
      cursor_ = group->key().data() + group->key_size;
      assign(key_, group->key());
      combiner.reduce(*this);
      group_ = nullptr;
      progress();
    }
    scope_.leave();
  }

  bool nextValue() override {
    std::string_view value;
    if (group_ == nullptr || !group_->next_value(cursor_, value)) return false;
    assign(value_, value);
    progress();
    return true;
  }

  void emit(const std::string& key, const std::string& value) override {
    output_.send(key, value);
    progress();
  }

 private:
  RecordScope scope_{"the combining", &key_, nullptr, nullptr};
  MapOutput& output_;
  const CombineBuffer::Group* group_ = nullptr;
  const char* cursor_ = nullptr;
};

class MapTask final : public Context<HadoopPipes::MapContext>, public Task {
 public:
  MapTask(Session& session, const Message& request)
      : Context(session),
        split_(request.bytes[0]),
        piped_input_(request.numbers[1] != 0),
        output_{session.uplink, static_cast<int>(request.numbers[0])},
        combine_context_(session, output_) {}

  void run(const HadoopPipes::Factory& factory) override {
    make_objects(factory);
    if (reader_) scope_.step = "the reading, or the map,";
    scope_.enter();
    while (reader_ ? read_own_record() : read_piped_record()) {
      mapper_->map(*this);
      progress();
    }
    scope_.leave();
    if (reader_) reader_->close();
    mapper_->close();
    if (combiner_) {
      combiner_->close();
      combine();
    }
  }

  void delete_objects() override {
    route_ = Route::kDirect;
    reader_.reset();
    mapper_.reset();
    combiner_.reset();
    output_.partitioner.reset();
  }

  void emit(const std::string& key, const std::string& value) override {
    if (route_ != Route::kDirect) return emit_indirectly(key, value);
    session_.uplink.send_output(key, value);
    progress();
  }

  const std::string& getInputSplit() override { return split_; }
  const std::string& getInputKeyClass() override { return known(session_.key_class); }
  const std::string& getInputValueClass() override { return known(session_.value_class); }

 private:
  enum class Route { kDirect, kPartitioned, kCombined };

  static const std::string& known(const std::string& input_class) {
    if (!input_class.empty()) return input_class;
    throw Error(
        "the input's classes are known only from the first map() on, and only if the parent reads it");
  }

  void make_objects(const HadoopPipes::Factory& factory) {
    reader_.reset(factory.createRecordReader(*this));
    check_record_io("RecordReader", reader_ != nullptr, piped_input_);
    mapper_.reset(factory.createMapper(*this));
    if (!mapper_) throw Error("createMapper() returned NULL");
    if (output_.reducers == 0) return;

    combiner_.reset(factory.createCombiner(*this));
    output_.partitioner.reset(factory.createPartitioner(*this));
    if (output_.partitioner) route_ = Route::kPartitioned;
    if (combiner_) {
      const int sort_mb =
          session_.conf.hasKey(kSortMbKey) ? session_.conf.getInt(kSortMbKey) : kDefaultSortMb;
      combine_at_bytes_ = int64_t{sort_mb} * (1 << 20);
      route_ = Route::kCombined;
    }
  }

  bool read_own_record() {
    if (!reader_->next(key_, value_)) return false;
    session_.reporter.set_progress(reader_->getProgress());
    return true;
  }

  bool read_piped_record() try {
    for (;;) {
      const Message message = session_.downlink.read();
      if (message.code == Code::kMapItem) [[likely]] {
        assign(key_, message.bytes[0]);
        assign(value_, message.bytes[1]);
        return true;
      }
      if (message.code == Code::kClose) return false;
      if (message.code != Code::kSetInputTypes) session_.downlink.refuse(message, "MAP_ITEM or CLOSE");
      session_.set_input_types(message);
    }
  } catch (const Error&) {
    scope_.leave();  // It is no fault of the last record.
    throw;
  }

  [[gnu::noinline]] void emit_indirectly(const std::string& key, const std::string& value) {
    if (route_ == Route::kPartitioned) {
      output_.send(key, value);
    } else {
      buffer_.add(key, value);
      if (static_cast<int64_t>(buffer_.payload_bytes()) >= combine_at_bytes_) combine();
    }
    progress();
  }

  void combine() {
    route_ = Route::kPartitioned;  // The combiner may emit through the context that it was made with.
    combine_context_.combine(*combiner_, buffer_);
    buffer_.clear();
    route_ = Route::kCombined;
  }

  RecordScope scope_{"the map", &key_, &value_, &session_.key_class};
  Route route_ = Route::kDirect;
  std::string split_;
  bool piped_input_;
  MapOutput output_;
  CombineBuffer buffer_;
  int64_t combine_at_bytes_ = 0;
  CombineContext combine_context_;
  std::unique_ptr<HadoopPipes::RecordReader> reader_;
  std::unique_ptr<HadoopPipes::Mapper> mapper_;
  std::unique_ptr<HadoopPipes::Reducer> combiner_;
};

}  // namespace

std::unique_ptr<Task> make_map_task(Session& session, const Message& request) {
  return std::make_unique<MapTask>(session, request);
}

}  // namespace pipes::client
