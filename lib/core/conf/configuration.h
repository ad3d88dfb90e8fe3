#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "conf/key.h"

namespace pipes {

// Hadoop's settings: string values under dotted keys. A key's old and current names are one setting.
// Const calls may come from any thread. None is meant for a path that every record takes.
class Configuration {
 public:
  using Entries = std::map<std::string, std::string, std::less<>>;

  // Overrides even a final value, as -D does.
  void set(std::string_view key, std::string_view value);
  void set(const Key& key, std::string_view value) { set(key.name, value); }
  void set(const IntKey& key, int64_t value) { set(key.name, std::to_string(value)); }
  void set(const SizeKey& key, int64_t value) { set(key.name, std::to_string(value)); }
  void set(const BoolKey& key, std::same_as<bool> auto value) { set(key.name, value ? "true" : "false"); }
  void unset(std::string_view key);
  void unset(const Key& key) { unset(key.name); }

  // Sets a key that is absent to its declared default, for tasks to see.
  void set_default(const Key& key);

  // Reads a configuration file over what is set, except for keys that an earlier file made final.
  // Throws UsageError with the file and line. A missing file gets only a warning, since Hadoop goes on.
  void load_xml(const std::string& path);

  // Reads core-site.xml, hdfs-site.xml and then mapred-site.xml from $HADOOP_CONF_DIR, where they exist.
  void load_site_files();

  // A key set to the empty string counts as absent, here and in the getters: Hadoop's job.xml drops it.
  bool has(std::string_view key) const;
  bool has(const Key& key) const { return has(key.name); }

  // The value with ${...} expanded, or else the key's default. Throws UsageError, which names the key and the
  // value, if that is malformed or out of range; but a malformed boolean gets a warning, as Hadoop goes on.
  std::string get(const TextKey& key) const { return get(key, std::get<std::string_view>(key.fallback)); }
  int64_t get(const IntKey& key) const { return get(key, std::get<int64_t>(key.fallback)); }
  bool get(const BoolKey& key) const { return get(key, std::get<bool>(key.fallback)); }
  int64_t get(const SizeKey& key) const { return get(key, std::get<int64_t>(key.fallback)); }
  double get(const DoubleKey& key) const;

  // For a default that depends on other things.
  std::string get(const TextKey& key, std::string_view fallback) const { return get(key.name, fallback); }
  int64_t get(const IntKey& key, int64_t fallback) const;
  bool get(const BoolKey& key, bool fallback) const;
  int64_t get(const SizeKey& key, int64_t fallback) const;

  // For a name that is known only at run time.
  std::string get(std::string_view key, std::string_view fallback = "") const;

  // As get(), but what literal() hid stays hidden, so that a list can be cut first.
  std::string expand(std::string_view key) const;
  std::string expand(const Key& key) const { return expand(key.name); }

  // The value as it was written; empty if absent.
  std::string get_raw(std::string_view key) const;
  std::string get_raw(const Key& key) const { return get_raw(key.name); }

  // Everything as it was written, under current names, empty values included.
  const Entries& entries() const { return entries_; }

  // The configuration files that were read.
  const std::vector<std::string>& files() const { return files_; }

 private:
  std::vector<std::string> files_;
  Entries entries_;
  std::set<std::string, std::less<>> final_keys_;
};

// For a path that goes into a setting: hides each "${", and each "," or "#" that is among `marks`, from
// expansion and from the cutting of lists. The form is "${byte 2c}", which is no variable to Hadoop, and
// passes through -D and job folders.
std::string literal(std::string_view text, std::string_view marks = "");
// Undoes that. The getters do so too, but for get_raw(), expand() and entries().
std::string from_literal(std::string text);

// A job folder keeps them in settings.json: {"version": 1, "settings": [[KEY, VALUE], ...]}, with bytes as in
// base/json.h. Only the owner may read the file, since settings can hold passwords.
void save_job_settings(const Configuration& settings, const std::string& folder);

// Throws UsageError if `folder` is no job folder, and Error if the file is damaged or of a later version.
Configuration load_job_settings(const std::string& folder);

// The name that Hadoop 2 gave to a key of Hadoop 1; any other key is its own.
std::string_view current_name_of(std::string_view key);

// The names that Hadoop 1 had for a current key, if any.
std::vector<std::string_view> old_names_of(std::string_view key);

}  // namespace pipes
