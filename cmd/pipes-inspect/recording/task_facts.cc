#include "recording/task_facts.h"

#include <algorithm>

namespace pipes {
namespace {

Type type_or_bytes(std::string_view class_name) {
  const std::vector<std::string_view> known = writable_class_names();
  return std::ranges::count(known, class_name) > 0 ? type_of_class(class_name) : Type::kBytes;
}

}  // namespace

void TaskFacts::see(const Message& message) {
  switch (message.code) {
    case Code::kSetJobConf:
      settings.clear();
      for (const auto& [key, value] : conf_pairs(message)) settings[std::string(key)] = value;
      break;
    case Code::kSetInputTypes:
      input = {type_or_bytes(message.bytes[0]), type_or_bytes(message.bytes[1])};
      break;
    case Code::kRunMap:
      role = Role::kMapper;
      reducers = message.numbers[0];
      output = output_schema(message.numbers[0] == 0 ? Role::kReducer : Role::kMapper);
      break;
    case Code::kRunReduce:
      role = Role::kReducer;
      input = output_schema(Role::kMapper);
      output = output_schema(Role::kReducer);
      break;
    default: break;
  }
}

std::string_view recorded_setting(const RecordedSettings& settings, const Key& key) {
  const auto found = settings.find(std::string(key.name));
  if (found != settings.end() && !found->second.empty()) return found->second;
  const auto* const fallback = std::get_if<std::string_view>(&key.fallback);
  return fallback != nullptr ? *fallback : "";
}

std::string_view TaskFacts::output_class(Role of, TextKey ClassKeys::*part) const {
  const std::string_view of_map = of == Role::kMapper ? setting(keys.map_output_class.*part) : "";
  return of_map.empty() ? setting(keys.output_class.*part) : of_map;
}

Schema TaskFacts::output_schema(Role of) const {
  return {type_or_bytes(output_class(of, &ClassKeys::key)),
          type_or_bytes(output_class(of, &ClassKeys::value))};
}

bool TaskFacts::has_plain_shuffle_key() const {
  const std::string_view name = output_class(Role::kMapper, &ClassKeys::key);
  return name == class_name_of(Type::kText) || name == class_name_of(Type::kBytes);
}

Type TaskFacts::type_of_field(Code code, std::string_view field) const {
  const Schema& schema = type_of(code).direction() == Direction::kDown ? input : output;
  return field == "key" ? schema.key : field == "value" ? schema.value : Type::kBytes;
}

}  // namespace pipes
