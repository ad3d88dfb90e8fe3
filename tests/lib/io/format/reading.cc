#include "reading.h"

#include <algorithm>
#include <cstdio>

#include "base/log.h"

namespace pipes::test {
namespace {

std::string logged;

}  // namespace

Configuration settings(const Pairs& pairs) {
  Configuration conf;
  for (const auto& [key, value] : pairs) conf.set(key, value);
  return conf;
}

Configuration input_settings(const std::string& format, uint64_t block_size, const Pairs& more) {
  Configuration conf = settings(more);
  conf.set("mapred.input.format.class", "org.apache.hadoop." + format);
  conf.set("fs.local.block.size", std::to_string(block_size));
  return conf;
}

Pairs spelt(RecordSource& source) {
  Pairs pairs = read_all(source);
  for (auto& [key, value] : pairs) {
    append_text(key, source.schema().key, std::exchange(key, {}));
    append_text(value, source.schema().value, std::exchange(value, {}));
  }
  CHECK(source.read().empty());
  return pairs;
}

std::string as_lines(const Pairs& pairs) {
  std::string lines;
  for (const auto& [key, value] : pairs) lines.append(key).append("\t").append(value).append("\n");
  return lines;
}

std::vector<Split> splits_of(const std::string& path, const Configuration& conf) {
  set_log_writer([](const LogRecord& record) { logged += record.message; });
  std::vector<Split> splits = make_input_format(conf)->plan({path});
  std::stable_sort(splits.begin(), splits.end(), [](const Split& a, const Split& b) {
    return std::tie(a.ranges[0].uri, a.ranges[0].start) < std::tie(b.ranges[0].uri, b.ranges[0].start);
  });
  return splits;
}

Pairs records_of(const std::string& path, const Configuration& conf) {
  const std::unique_ptr<InputFormat> format = make_input_format(conf);
  Pairs all;
  for (const Split& split : splits_of(path, conf)) {
    for (Pair& pair : spelt(*format->open(split))) all.push_back(std::move(pair));
  }
  return all;
}

std::vector<std::string> values_of(const Pairs& pairs) {
  std::vector<std::string> values;
  values.reserve(pairs.size());
  for (const Pair& pair : pairs) values.push_back(pair.second);
  return values;
}

std::string packed(std::string_view plain, const Codec& codec, const Configuration& conf) {
  StringSink sink;
  const std::unique_ptr<ByteSink> packer = compress(sink, codec, conf);
  packer->write(plain.substr(0, plain.size() / 3));
  packer->write(plain.substr(plain.size() / 3));
  packer->finish();
  return sink.bytes;
}

std::string output_of(const std::string& command) {
  FILE* const pipe = popen(command.c_str(), "r");
  std::string output;
  for (int byte; (byte = fgetc(pipe)) != EOF;) output += static_cast<char>(byte);
  CHECK_MESSAGE(pclose(pipe) == 0, command);
  return output;
}

bool was_logged(std::string_view words) { return logged.find(words) != std::string::npos; }

}  // namespace pipes::test
