// What a task's opening messages tell about the rest.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "record/writable.h"
#include "task/step.h"
#include "wire/message.h"

namespace pipes {

struct TaskFacts {
  void see(const Message& message);

  // Empty if it is not set.
  std::string_view setting(std::string_view key) const;

  // Whether the map output's keys are Text or BytesWritable, which sort and hash as their bytes do.
  bool has_plain_shuffle_key() const;

  // The type of a message's "key" or "value". Anything else, and any class that we do not know, is bytes.
  Type type_of_field(Code code, std::string_view field) const;

  std::optional<Role> role;
  std::optional<int64_t> reducers;  // In a map.
  std::map<std::string, std::string, std::less<>> settings;
  Schema input;
  Schema output;

 private:
  std::string_view output_class(Role of, std::string_view part) const;
  Schema output_schema(Role of) const;
};

}  // namespace pipes
