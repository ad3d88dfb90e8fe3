#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/json.h"
#include "conf/configuration.h"
#include "os/file.h"

namespace pipes {
namespace {

constexpr int kVersion = 1;

std::string settings_path(const std::string& folder) { return folder + "/settings.json"; }

}  // namespace

void save_job_settings(const Configuration& settings, const std::string& folder) {
  Json rows = Json::array();
  for (const auto& [key, value] : settings.entries())
    rows.push_back(Json::array({bytes_to_json(key), bytes_to_json(value)}));
  write_file(settings_path(folder), Json{{"version", kVersion}, {"settings", rows}}.dump(1) + "\n", 0600);
}

Configuration load_job_settings(const std::string& folder) {
  const std::string path = settings_path(folder);
  if (!path_exists(path)) throw UsageError("{} is not a job folder: it has no settings.json", folder);
  Json file = parse_json_object(read_file(path), path);
  if (file["version"] != kVersion) {
    throw Error("{} has format version {}; this release reads version {}", path, file["version"].dump(),
                kVersion);
  }
  if (!file["settings"].is_array()) throw Error("{} has no list of settings", path);
  Configuration settings;
  for (const Json& row : file["settings"]) {
    if (!row.is_array() || row.size() != 2) throw Error("{} has a setting that is not [key, value]", path);
    settings.set(bytes_from_json(row[0]), bytes_from_json(row[1]));
  }
  return settings;
}

}  // namespace pipes
