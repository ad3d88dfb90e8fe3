#include "job/remote_output.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "conf/cache_entries.h"
#include "job/scheduler.h"
#include "storage/uri.h"
#include "wire/vint.h"

namespace pipes {
namespace {

constexpr int kUploadAttempts = 3;
constexpr size_t kUploadBytes = 256 << 10;

bool is_output(const FileStatus& file) {
  const std::string name = base_name(file.uri);
  return name == kSuccess || name.starts_with("part-");
}

std::string hidden_sibling(const std::string& uri) {
  Uri sibling = Uri::parse(uri);
  std::string name = base_name(sibling.path);
  if (name.size() > 200) name = "output";
  sibling.path =
      child_uri(parent_path(sibling.path),
                fmt::format(".{}.pipes-{:016x}", name, get_big_endian<uint64_t>(random_bytes(8).data())));
  return sibling.text();
}

}  // namespace

RemoteOutput::RemoteOutput(Job& job, std::string uri, bool overwrite, bool may_exist,
                           const std::vector<std::string>& needed)
    : job_(job),
      uri_(std::move(uri)),
      storage_(storage_for(uri_, job.conf())),
      may_exist_(may_exist),
      staging_(hidden_sibling(uri_)) {
  if (const std::optional<FileStatus> existing = storage_->status(uri_); existing && overwrite) {
    check_replaceable(*existing, needed);
    replaces_ = true;
  } else if (existing && existing->is_folder && may_exist) {
    staging_ = child_uri(uri_, base_name(staging_));
  } else if (existing) {
    throw Error(
        "Output directory {} already exists; remove it, or if it is a job's, replace it with --overwrite",
        printable(uri_));
  }
  try {  // A refusal is better had now than after the job's work.
    storage_->make_folders(staging_);
    storage_->remove(staging_, false);
  } catch (const Error& error) {
    throw Error("cannot write the output {}: {}", printable(uri_), error.what());
  }
}

void RemoteOutput::check_replaceable(const FileStatus& folder, const std::vector<std::string>& needed) const {
  const std::vector<FileStatus> entries = folder.is_folder ? storage_->list(uri_) : std::vector<FileStatus>();
  const auto is_of_job = [](const FileStatus& file) {
    return is_output(file) || file.uri.ends_with("/_temporary");
  };
  if (!folder.is_folder || (!storage_->status(child_uri(uri_, kSuccess)) &&
                            !std::all_of(entries.begin(), entries.end(), is_of_job))) {
    throw Error(
        "--overwrite replaces only a job's output, and {} has no _SUCCESS and holds more than part files",
        printable(uri_));
  }
  std::vector<std::string> uris = needed;
  for (const CacheEntry& entry : cache_entries(job_.conf())) uris.push_back(qualify(entry.path, job_.conf()));

  // One cluster has many names, so the same path on another is told apart by the folder's id.
  const std::string inside = child_uri(Uri::parse(uri_).path, "");
  for (const std::string& uri : uris) {
    Uri place = Uri::parse(uri);
    if (place.scheme.empty() || place.scheme == "file" || !(place.path + "/").starts_with(inside)) continue;
    place.path = Uri::parse(uri_).path;
    if (storage_for(uri, job_.conf())->status(place.text()).value_or(folder).id == folder.id)
      throw Error("--overwrite will not replace {}: it holds {}, which the job needs", printable(uri_),
                  printable(uri));
  }
}

void RemoteOutput::publish(const std::string& folder, bool marks_success) {
  if (marks_success) write_file(child_uri(folder, kSuccess), "");
  const auto discard = [&](const std::string& uri) {
    try {
      storage_->remove(uri, true);
    } catch (const Error& error) {
      warn(uri, error.what());
    }
  };
  try {
    upload_tree(folder, staging_);
    if (job_.context().stop.is_raised()) throw Cancelled();
    put_in_place(staging_);
  } catch (...) {
    discard(staging_);
    throw;
  }
  if (replaces_) discard(staging_ + "-replaced");
}

void RemoteOutput::upload_tree(const std::string& folder, const std::string& uri) const {
  storage_->make_folders(uri);
  std::vector<std::string> files;
  for (const std::string& name : list_folder(folder)) {
    if (is_folder(child_uri(folder, name))) {
      upload_tree(child_uri(folder, name), child_uri(uri, name));
    } else {
      files.push_back(name);
    }
  }
  run_in_parallel(job_, Phase::kReduce, files.size(), [&](size_t index, const SetIdle&) {
    upload_file(child_uri(folder, files[index]), child_uri(uri, files[index]));
  });
}

void RemoteOutput::upload_file(const std::string& path, const std::string& uri) const {
  if (!is_regular_file(path))
    throw Error("cannot write {}: a task left something there that is no file", printable(uri));
  Buffer bytes(kUploadBytes);
  for (int attempt = 1;; ++attempt) {
    try {
      File file = File::open(path);
      const std::unique_ptr<ByteSink> sink = storage_->create(uri);
      while (const size_t size = file.read(bytes.data(), kUploadBytes)) {
        if (job_.context().stop.is_raised()) throw Cancelled();
        sink->write({bytes.data(), size});
      }
      return sink->finish();
    } catch (const PermanentError&) {
      throw;
    } catch (const Error& error) {
      if (attempt == kUploadAttempts || job_.context().stop.is_raised()) throw;
      log(Level::kWarning, fmt::format("{}; sending it again", error.what()));
    }
  }
}

void RemoteOutput::put_in_place(const std::string& whole) const {
  const std::optional<FileStatus> existing = storage_->status(uri_);
  if (existing && replaces_) {  // HDFS cannot exchange two names.
    const std::string aside = staging_ + "-replaced";
    storage_->rename(uri_, aside);
    try {
      return storage_->rename(whole, uri_);
    } catch (const Error&) {
      log(Level::kWarning, fmt::format("moving the earlier output back from {}", printable(aside)));
      storage_->rename(aside, uri_);
      throw;
    }
  }
  if (existing && existing->is_folder) {  // Tasks may have made it, by writing straight into it.
    const std::vector<FileStatus> entries = storage_->list(uri_);
    if (may_exist_ || std::none_of(entries.begin(), entries.end(), is_output)) {
      storage_->remove(child_uri(uri_, kSuccess), false);
      return merge(whole, uri_);
    }
  }
  try {
    storage_->rename(whole, uri_);
  } catch (const Refused& error) {
    if (error.code != EEXIST) throw;
    throw Error("Output directory {} already exists: it appeared while the job ran", printable(uri_));
  }
}

void RemoteOutput::merge(const std::string& from, const std::string& to) const {
  std::vector<FileStatus> entries = storage_->list(from);
  std::stable_partition(entries.begin(), entries.end(),
                        [](const FileStatus& entry) { return base_name(entry.uri) != kSuccess; });
  for (const FileStatus& entry : entries) {
    const std::string target = child_uri(to, base_name(entry.uri));
    const std::optional<FileStatus> old = storage_->status(target);
    if (old && old->is_folder && entry.is_folder) {
      merge(entry.uri, target);
      continue;
    }
    if (old) storage_->remove(target, false);
    storage_->rename(entry.uri, target);
  }
  storage_->remove(from, false);
}

}  // namespace pipes
