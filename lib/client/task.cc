#include "task.h"

#include "hadoop/StringUtils.hh"

namespace pipes::client {
namespace {

using HadoopUtils::Error;

template <typename Value>
Value parse_setting(const std::string& key, const std::string& text, Value (*parse)(const std::string&)) {
  try {
    return parse(text);
  } catch (const Error& error) {
    throw Error("the setting " + key + ": " + error.getMessage());
  }
}

}  // namespace

void Conf::set(const ConfPairs& pairs) {
  values_.reserve(pairs.size());
  for (const auto& [key, value] : pairs) values_[std::string(key)] = value;
}

const std::string& Conf::get(const std::string& key) const {
  const auto found = values_.find(key);
  if (found == values_.end()) throw Error("Key " + key + " not found in JobConf");
  return found->second;
}

int Conf::getInt(const std::string& key) const { return parse_setting(key, get(key), HadoopUtils::toInt); }

float Conf::getFloat(const std::string& key) const {
  return parse_setting(key, get(key), HadoopUtils::toFloat);
}

bool Conf::getBoolean(const std::string& key) const {
  return parse_setting(key, get(key), HadoopUtils::toBool);
}

void check_record_io(const std::string& what, bool made, bool parent_has_one) {
  if (made == parent_has_one) throw Error(what + (made ? " defined when not needed." : " not defined"));
}

}  // namespace pipes::client
