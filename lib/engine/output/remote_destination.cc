// An output folder on a server. Tasks write to this machine; when all have succeeded their files go to a
// hidden folder beside the destination, which one rename puts in place. So nothing is on the server, and
// nothing can be left there, until the job's last step.
#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "execute/task_queue.h"
#include "output/destination.h"
#include "output/renames.h"
#include "storage/uri.h"
#include "task/stop.h"
#include "wire/vint.h"

namespace pipes {
namespace {

constexpr int kUploadAttempts = 3;
constexpr size_t kUploadBytes = 256 << 10;

std::string parent_uri(const std::string& uri) {
  Uri parent = Uri::parse(uri);
  parent.path = parent_path(parent.path);
  return parent.text();
}

class RemoteDestination final : public Destination {
 public:
  RemoteDestination(const Job& job, std::string uri)
      : job_(job), uri_(std::move(uri)), storage_(storage_for(uri_, job.settings)) {}

  ~RemoteDestination() override {
    if (has_sent_) discard(hidden_);
  }

  std::optional<FileStatus> status() const override { return storage_->status(uri_); }

  std::vector<FileStatus> list(const std::string& inner_folder) const override {
    std::vector<FileStatus> entries =
        storage_->list(inner_folder.empty() ? uri_ : child_uri(uri_, inner_folder));
    for (FileStatus& entry : entries) entry.uri = base_name(entry.uri);
    return entries;
  }

  // One cluster has many names, so the same path on another is told apart by the folder's id.
  bool holds(const std::string& place) const override {
    Uri other = Uri::parse(place);
    const std::string path = Uri::parse(uri_).path;
    if (other.scheme.empty() || other.scheme == "file" ||
        !(other.path + "/").starts_with(child_uri(path, "")))
      return false;
    other.path = path;
    const std::optional<FileStatus> theirs = storage_for(place, job_.settings)->status(other.text());
    return !theirs || theirs->id == status().value_or(*theirs).id;
  }

  void check(Arrival arrival) override {
    const std::string name =
        fmt::format(".{}.pipes-{:016x}", base_name(uri_).size() > 200 ? "output" : base_name(uri_),
                    get_big_endian<uint64_t>(random_bytes(8).data()));
    std::string folder = arrival == Arrival::kAdding ? uri_ : parent_uri(uri_);
    hidden_ = child_uri(folder, name);
    try {  // A refusal is better had now than after the job's work.
      while (folder != parent_uri(folder) && !storage_->status(folder)) folder = parent_uri(folder);
      storage_->make_folders(child_uri(folder, name));
      storage_->remove(child_uri(folder, name), false);
    } catch (const Error& error) {
      throw Error("cannot write the output {}: {}", printable(uri_), error.what());
    }
  }

  void send(const std::string& whole, Arrival) override {
    has_sent_ = true;
    upload_tree(whole, hidden_);
  }

  void deliver(const std::string&, Arrival arrival) override {
    if (arrival != Arrival::kNew) {
      Renames renames(*storage_, hidden_ + "-replaced");
      renames.all_or_none([&] {
        if (arrival == Arrival::kReplacing) return renames.replace(hidden_, uri_);
        if (storage_->status(child_uri(uri_, kSuccess))) renames.set_aside(child_uri(uri_, kSuccess));
        merge(hidden_, uri_, renames);
      });
      discard(hidden_ + "-replaced");
      if (arrival == Arrival::kAdding) discard(hidden_);
    } else {
      try {
        storage_->rename(hidden_, uri_);
      } catch (const Refused& error) {
        if (error.code != EEXIST) throw;
        throw Error("Output directory {} already exists: it appeared while the job ran", printable(uri_));
      }
    }
    has_sent_ = false;
  }

 private:
  void discard(const std::string& uri) const {
    try {
      storage_->remove(uri, true);
    } catch (const Error& error) {
      warn(uri, error.what());
    }
  }

  void upload_tree(const std::string& folder, const std::string& uri) const {
    storage_->make_folders(uri);
    std::vector<std::string> files;
    for (const std::string& name : list_folder(folder)) {
      if (is_folder(child_uri(folder, name))) {
        upload_tree(child_uri(folder, name), child_uri(uri, name));
      } else {
        files.push_back(name);
      }
    }
    const auto threads = static_cast<size_t>(job_.resources.jobs);
    TaskQueue uploads(job_.context);
    uploads.add(files.size(), {threads, threads}, [&](size_t index, const SetIdle&) {
      upload_file(child_uri(folder, files[index]), child_uri(uri, files[index]));
    });
    uploads.run();
  }

  void upload_file(const std::string& path, const std::string& uri) const {
    if (!is_regular_file(path))
      throw Error("cannot write {}: a task left something there that is no file", printable(uri));
    Buffer bytes(kUploadBytes);
    for (int attempt = 1;; ++attempt) {
      try {
        File file = File::open(path);
        const std::unique_ptr<ByteSink> sink = storage_->create(uri);
        while (const size_t size = file.read(bytes.data(), kUploadBytes)) {
          job_.context.check_stop();
          sink->write({bytes.data(), size});
        }
        return sink->finish();
      } catch (const PermanentError&) {
        throw;
      } catch (const Error& error) {
        if (attempt == kUploadAttempts || job_.context.stop.is_raised()) throw;
        log(Level::kWarning, fmt::format("{}; sending it again", error.what()));
      }
    }
  }

  void merge(const std::string& from, const std::string& to, Renames& renames) const {
    std::vector<FileStatus> entries = storage_->list(from);
    std::stable_partition(entries.begin(), entries.end(),
                          [](const FileStatus& entry) { return base_name(entry.uri) != kSuccess; });
    for (const FileStatus& entry : entries) {
      const std::string target = child_uri(to, base_name(entry.uri));
      const std::optional<FileStatus> old = storage_->status(target);
      if (old && old->is_folder && entry.is_folder) {
        merge(entry.uri, target, renames);
      } else if (old && !old->is_folder && !entry.is_folder) {
        renames.replace(entry.uri, target);
      } else {
        renames.move(entry.uri, target);
      }
    }
  }

  const Job& job_;
  const std::string uri_;
  const std::shared_ptr<Storage> storage_;
  std::string hidden_;
  std::atomic<bool> has_sent_ = false;
  const LastAct last_act_{[this] {
    if (has_sent_) discard(hidden_);
  }};
};

}  // namespace

std::unique_ptr<Destination> make_remote_destination(const Job& job, std::string uri) {
  return std::make_unique<RemoteDestination>(job, std::move(uri));
}

}  // namespace pipes
