// What a map and a reduce have in common.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "crash_report.h"
#include "hadoop/Pipes.hh"
#include "hadoop/StringUtils.hh"
#include "links.h"
#include "reporter.h"

namespace pipes::client {

class Conf final : public HadoopPipes::JobConf {
 public:
  void set(const ConfPairs& pairs) {
    values_.reserve(pairs.size());
    for (const auto& [key, value] : pairs) values_[std::string(key)] = value;
  }

  const std::string& get(const std::string& key) const override {
    const auto found = values_.find(key);
    if (found == values_.end()) throw Error("Key " + key + " not found in JobConf");
    return found->second;
  }

  bool hasKey(const std::string& key) const override { return values_.contains(key); }
  int getInt(const std::string& key) const override { return get_as(key, HadoopUtils::toInt); }
  float getFloat(const std::string& key) const override { return get_as(key, HadoopUtils::toFloat); }
  bool getBoolean(const std::string& key) const override { return get_as(key, HadoopUtils::toBool); }

 private:
  template <typename Value>
  Value get_as(const std::string& key, Value (*parse)(const std::string&)) const {
    const std::string& text = get(key);
    try {
      return parse(text);
    } catch (const Error& error) {
      throw Error("the setting " + key + ": " + error.getMessage());
    }
  }

  std::unordered_map<std::string, std::string> values_;
};

// The child's end of one connection.
struct Session {
  std::unique_ptr<Transport> transport = open_transport();
  Uplink uplink{*transport};
  Downlink downlink{*transport, uplink};
  Reporter reporter{uplink};
  Conf conf;
  std::string key_class;
  std::string value_class;

  void set_input_types(const Message& message) {
    key_class = message.bytes[0];
    value_class = message.bytes[1];
  }
};

// Owns the objects that the factory makes, and deletes them in the order in which they were made.
class Task {
 public:
  virtual ~Task() = default;

  // Makes the objects, gives them all the input and closes them.
  virtual void run(const HadoopPipes::Factory& factory) = 0;
  virtual void delete_objects() = 0;
};

// `request` is the RUN_MAP or the RUN_REDUCE. The session must outlive the task.
std::unique_ptr<Task> make_map_task(Session& session, const Message& request);
std::unique_ptr<Task> make_reduce_task(Session& session, const Message& request);

// Throws unless the program made its own "RecordReader" or "RecordWriter" exactly when the parent has none.
inline void check_record_io(const std::string& what, bool made, bool parent_has_one) {
  if (made == parent_has_one) throw Error(what + (made ? " defined when not needed." : " not defined"));
}

// The part of a MapContext or a ReduceContext that is the same in all of them.
template <typename Interface>
class Context : public Interface {
 public:
  using Counter = HadoopPipes::TaskContext::Counter;

  explicit Context(Session& session) : session_(session) {}

  const HadoopPipes::JobConf* getJobConf() final { return &session_.conf; }
  const std::string& getInputKey() final { return key_; }
  const std::string& getInputValue() final { return value_; }
  void progress() final { session_.reporter.tick(); }

  void setStatus(const std::string& status) final {
    session_.reporter.set_status(status);
    progress();
  }

  Counter* getCounter(const std::string& group, const std::string& name) final {
    return Counter::shared(session_.reporter.counter_id(group, name));
  }

  void incrementCounter(const Counter* counter, uint64_t amount) final {
    if (counter == nullptr) throw Error("incrementCounter() was given NULL");
    session_.reporter.increment(counter->getId(), amount);
    progress();
  }

 protected:
  // std::string::assign, which allows for overlaps, takes longer than all the rest of a nextValue().
  [[gnu::always_inline]] static void assign(std::string& to, std::string_view bytes) {
    if (to.size() != bytes.size()) return assign_resizing(to, bytes);
    copy_short(to.data(), bytes);
  }
  [[gnu::noinline]] static void assign_resizing(std::string& to, std::string_view bytes) {
    to.clear();
    to.append(bytes);
  }

  Session& session_;
  std::string key_;
  std::string value_;
};

}  // namespace pipes::client
