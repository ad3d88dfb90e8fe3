#include "folder/manifest.h"

#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "conf/configuration.h"
#include "conf/keys.h"
#include "folder/job_folder.h"
#include "order/partitioner.h"
#include "storage/storage.h"

namespace pipes {
namespace {

uint64_t checksum_of_path(const std::string& path, int depth = 0) {
  constexpr int kMaxDepth = 32;  // Links may form a loop.
  uint64_t sum = 0;
  if (is_visible(path) && is_folder(path) && depth < kMaxDepth) {
    for (const std::string& name : list_folder(path)) {
      if (name != "__pycache__")
        sum = checksum(name, sum + checksum_of_path(fmt::format("{}/{}", path, name), depth + 1));
    }
  } else if (is_visible_file(path) && access(path.c_str(), R_OK) == 0) {
    const File file = File::open(path);
    std::string bytes(size_t{64} << 10, '\0');
    for (uint64_t offset = 0, size = file.size(); offset < size; offset += bytes.size())
      sum = checksum({bytes.data(), file.read_at(offset, bytes.data(), bytes.size())}, sum);
  }
  return sum;
}

Json pairs_to_json(const auto& pairs) {
  Json rows = Json::array();
  for (const auto& [key, value] : pairs)
    rows.push_back(Json::array({bytes_to_json(key), bytes_to_json(value)}));
  return rows;
}

}  // namespace

std::string fingerprint_of(const std::string& path) { return fmt::format("{:016x}", checksum_of_path(path)); }

Fingerprints fingerprints_of(const Job& job) {
  Fingerprints prints;
  for (const SideFile& file : job.side_files) prints[file.name] = fingerprint_of(file.path);
  for (const Program& program : job.programs) {
    if (!program.is_linked) prints[program.words[0]] = fingerprint_of(program.file);
    for (const std::string& word : program.unshipped) prints[word] = fingerprint_of(word);
    for (const std::string& word : program.words) {
      if (word.starts_with('/') && is_visible_file(word)) prints[word] = fingerprint_of(word);
    }
  }
  return prints;
}

Fingerprints outside_settings_of(const Configuration& conf) {
  Fingerprints prints;
  for (const auto& [key, value] : conf.entries()) {
    if (value.find("${env.") != std::string::npos && !key.starts_with("pipes."))
      prints["the setting " + key] = fmt::format("{:016x}", checksum(conf.get(key)));
  }
  if (conf.get(keys.partitioner).ends_with("TotalOrderPartitioner") && conf.get(keys.reduces) > 1) {
    const std::string uri = qualify(path_of_split_points(conf), conf);
    const std::shared_ptr<Storage> storage = storage_for(uri, conf);
    StringSink points;
    if (const auto status = storage->status(uri); status && !status->is_folder)
      copy_bytes(*storage->open(uri, 0), points);
    prints["the file of split points"] = fmt::format("{:016x}", checksum(points.bytes));
  }
  return prints;
}

void Manifest::save(const std::string& folder) const {
  Json json = {{"version", kJobFolderVersion},
               {"inputs", Json::array()},
               {"output", bytes_to_json(output)},
               {"overwrite", overwrite},
               {"submitted", pairs_to_json(submitted.entries())},
               {"fingerprints", pairs_to_json(fingerprints)},
               {"outside_settings", pairs_to_json(outside_settings)},
               {"settings_checksum", fingerprint_of(folder + "/settings.json")}};
  for (const std::string& input : inputs) json["inputs"].push_back(bytes_to_json(input));
  write_file(folder + "/job.json.new", json.dump() + "\n", 0600);
  rename_path(folder + "/job.json.new", folder + "/job.json");
}

Manifest Manifest::load(const std::string& folder) {
  const std::string path = folder + "/job.json";
  if (!path_exists(path))
    throw UsageError(
        "there is no job to resume in {}: it has no job.json. If the job was killed as it started, run it "
        "again",
        folder);
  const Json json = parse_json_object(read_file(path), path);
  Manifest manifest;
  try {
    if (json.at("version") != kJobFolderVersion)
      throw Error("{} has format version {}; this release reads version {}", path, json.at("version").dump(),
                  kJobFolderVersion);
    if (json.at("settings_checksum") != fingerprint_of(folder + "/settings.json"))
      throw UsageError("cannot resume: the settings in {}/settings.json have changed since the job started",
                       folder);
    for (const Json& input : json.at("inputs")) manifest.inputs.push_back(bytes_from_json(input));
    manifest.output = bytes_from_json(json.at("output"));
    manifest.overwrite = json.at("overwrite");
    for (const Json& row : json.at("submitted"))
      manifest.submitted.set(bytes_from_json(row.at(0)), bytes_from_json(row.at(1)));
    for (const Json& row : json.at("fingerprints"))
      manifest.fingerprints[bytes_from_json(row.at(0))] = bytes_from_json(row.at(1));
    for (const Json& row : json.value("outside_settings", Json::array()))
      manifest.outside_settings[bytes_from_json(row.at(0))] = bytes_from_json(row.at(1));
  } catch (const Json::exception& error) {
    throw Error("{} is damaged: {}", path, error.what());
  }
  return manifest;
}

}  // namespace pipes
