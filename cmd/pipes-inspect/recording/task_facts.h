// What a task's opening messages tell about the rest.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "conf/keys.h"
#include "record/writable.h"
#include "task/step.h"
#include "wire/message.h"

namespace pipes {

using RecordedSettings = std::map<std::string, std::string>;

// The value as it was recorded, unchecked and unexpanded; or else a text key's default; or else empty.
std::string_view recorded_setting(const RecordedSettings& settings, const Key& key);

struct TaskFacts {
  void see(const Message& message);

  std::string_view setting(const Key& key) const { return recorded_setting(settings, key); }

  // Whether the map output's keys are Text or BytesWritable, which sort and hash as their bytes do.
  bool has_plain_shuffle_key() const;

  // The type of a message's "key" or "value". Anything else, and any class that we do not know, is bytes.
  Type type_of_field(Code code, std::string_view field) const;

  std::optional<Role> role;
  std::optional<int64_t> reducers;  // In a map.
  RecordedSettings settings;
  Schema input;
  Schema output;

 private:
  std::string_view output_class(Role of, TextKey ClassKeys::*part) const;
  Schema output_schema(Role of) const;
};

}  // namespace pipes
