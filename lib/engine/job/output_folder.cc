#include "job/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <functional>

#include "base/log.h"
#include "base/text.h"
#include "record/block.h"
#include "storage/storage.h"
#include "storage/uri.h"

namespace pipes {
namespace {

bool is_part(const std::string& name) { return name.starts_with("part-"); }

bool is_real_folder(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

std::string resolved_path(const std::string& path) {
  return real_path(path).value_or(absolute_path(path));
}

bool holds_output(const std::string& folder) {
  const std::vector<std::string> names = list_folder(folder);
  return std::any_of(names.begin(), names.end(),
                     [](const std::string& name) { return name == kSuccess || is_part(name); });
}

// What the job runs and ships, and the folders that it works in.
std::vector<std::string> own_files_of(Job& job) {
  const JobContext& context = job.context();
  std::vector<std::string> paths = context.shipped_files;
  paths.insert(paths.end(), {context.home_folder, context.scratch_folder});
  for (const Program& program : job.programs()) {
    paths.push_back(program.file);
    for (const std::string& word : program.unshipped) paths.push_back(context.home_folder + "/" + word);
    for (const std::string& word : program.words) {
      if (word.starts_with('/') && is_regular_file(word)) paths.push_back(word);
    }
  }
  return paths;
}

void link_or_copy(const std::string& from, const std::string& to) {
  unlink(to.c_str());
  if (link(from.c_str(), to.c_str()) == 0) return;
  File source = File::open(from);
  File copy = File::create(to);
  copy_bytes(source, copy);
  copy.finish();
}

void merge_folder(const std::string& from, const std::string& to,
                  const std::function<void(const std::string&, const std::string&)>& put) {
  make_folders(to);
  for (const std::string& name : list_folder(from)) {
    const std::string entry = fmt::format("{}/{}", from, name);
    const std::string target = fmt::format("{}/{}", to, name);
    is_real_folder(entry) ? merge_folder(entry, target, put) : put(entry, target);
  }
}

void print_parts(const std::string& folder) {
  File out = File::create("-");
  std::vector<std::string> names = list_folder(folder);
  if (std::erase_if(names, [](const std::string& name) { return !is_part(name); }) > 0) {
    warn("side files",
         "only part files go to standard output, so the other files that tasks wrote are dropped");
  }
  for (const std::string& name : names) {
    File part = File::open(fmt::format("{}/{}", folder, name));
    copy_bytes(part, out);
  }
  out.finish();
}

}  // namespace

OutputFolder::OutputFolder(Job& job, const std::string& destination, bool overwrite,
                           const std::vector<std::string>& needed)
    : may_exist_(!host_writes(job.conf())),
      marks_success_(job.conf().get_bool("mapreduce.fileoutputcommitter.marksuccessfuljobs", true)) {
  if (destination == "-") {
    staging_ = job.context().scratch_folder + "/output";
    make_folders(staging_);
    job.set("mapreduce.output.fileoutputformat.outputdir", "file:" + staging_ + "/whole");
    return;
  }
  uri_ = qualify(destination, job.conf());
  storage_ = storage_for(uri_, job.conf());
  const std::optional<std::string> path = storage_->local_path(uri_);
  job.set("mapreduce.output.fileoutputformat.outputdir", uri_);
  if (!path) {
    remote_.emplace(job, uri_, overwrite, may_exist_, needed);
    staging_ = job.context().scratch_folder + "/output";
    make_folders(staging_);
    return;
  }
  path_ = *path;

  make_folders(parent_path(path_));
  claim();
  std::string prefix = fmt::format("{}/.{}.pipes-", parent_path(path_), base_name(path_).substr(0, 200));
  if (path_exists(path_) && overwrite) {
    check_replaceable(needed);
    check_replaceable(own_files_of(job));
    replaces_ = true;
  } else if (is_folder(path_) && may_exist_) {
    prefix = path_ + "/_temporary-";
    earlier_parts_ = storage_->list(uri_);
    std::erase_if(earlier_parts_, [](const FileStatus& file) { return !is_part(base_name(file.uri)); });
  } else if (path_exists(path_)) {
    const bool is_whole = path_exists(fmt::format("{}/{}", path_, kSuccess));
    throw Error("Output directory {} already exists{}", uri_,
                !is_folder(path_) ? ", as a file; remove it or name another"
                : is_whole
                    ? ", and holds a finished job's _SUCCESS; remove it, or replace it with --overwrite"
                    : ", and holds no _SUCCESS; remove it, or if it is a job's, replace it with --overwrite");
  }
  staging_ = job.context().keeper.make_scratch_folder(prefix);
}

// A lock on one byte of the parent folder, chosen by the output's name, leaves nothing behind however we end.
// It only spares the loser its work: where there are no locks, the rename still has one winner.
void OutputFolder::claim() {
  claim_ = Fd(open(parent_path(path_).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct flock byte {};
  byte.l_start = static_cast<off_t>(checksum(base_name(path_)) >> 2);
  byte.l_len = 1;

  // A folder takes only read locks, so looking for one and taking it need a lock of their own.
  for (int tries = 0; flock(claim_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && tries < 100;
       ++tries)
    usleep(1000);
  struct flock other = byte;
  other.l_type = F_WRLCK;
  if (fcntl(claim_.get(), F_OFD_GETLK, &other) == 0 && other.l_type != F_UNLCK) {
    throw Error("Output directory {} already exists: another job is writing it", uri_);
  }
  byte.l_type = F_RDLCK;
  fcntl(claim_.get(), F_OFD_SETLK, &byte);
  flock(claim_.get(), LOCK_UN);
}

void OutputFolder::check_replaceable(const std::vector<std::string>& needed) const {
  if (!is_real_folder(path_))
    throw Error("--overwrite replaces only a job's output folder, and {} is not a folder", path_);
  const std::vector<std::string> names = list_folder(path_);
  const auto is_of_job = [](const std::string& name) {
    return is_part(name) || name.starts_with(".part-") || name == "_temporary";
  };
  if (std::find(names.begin(), names.end(), kSuccess) == names.end() &&
      !std::all_of(names.begin(), names.end(), is_of_job)) {
    throw Error(
        "--overwrite replaces only a job's output, and {} has no _SUCCESS and holds more than part files",
        path_);
  }
  const std::string inside = resolved_path(path_) + "/";
  for (const std::string& path : needed) {
    if (!Uri::parse(path).scheme.empty()) continue;
    for (const std::string& place : {resolved_path(path), resolved_path(parent_path(path)) + "/" + base_name(path)}) {
      if ((place + "/").starts_with(inside))
        throw Error("--overwrite will not replace {}: it holds {}, which the job needs", path_, path);
    }
  }
}

void OutputFolder::assemble(const std::vector<std::string>& folders) {
  const std::string whole = staging_ + "/whole";
  // Taking over a task's folder saves making one and removing another, which a tiny job would feel.
  if (!folders.empty() && parent_path(folders[0]) == staging_ && is_real_folder(folders[0]))
    std::ignore = rename(folders[0].c_str(), whole.c_str());
  make_folders(whole);
  for (const std::string& folder : folders) {
    if (is_real_folder(folder))
      merge_folder(folder, whole, [&](const std::string& from, const std::string& to) {
        if (path_exists(to)) {
          warn_hazard("same side file", fmt::format("several tasks wrote {}, and as on Hadoop only one's is "
                                                    "kept; put mapreduce.task.partition in the name",
                                                    printable(to.substr(whole.size() + 1))));
        }
        parent_path(folder) == staging_ ? rename_path(from, to) : link_or_copy(from, to);
      });
  }
  for (const FileStatus& part : earlier_parts_) {
    const std::optional<FileStatus> now = storage_->status(part.uri);
    if (!now || now->modified_ns != part.modified_ns || path_exists(whole + "/" + base_name(part.uri)))
      continue;
    warn_hazard("earlier part", fmt::format("{} is an earlier job's, and stays among this job's parts; "
                                            "--overwrite would replace the whole folder",
                                            display_name(part.uri)));
  }
}

void OutputFolder::publish() {
  const std::string whole = staging_ + "/whole";
  if (remote_) return remote_->publish(whole, marks_success_);
  if (path_.empty()) return print_parts(whole);
  put_in_place(whole);
}

void OutputFolder::put_in_place(const std::string& whole) {
  // Tasks may have made the folder, by writing straight into it as they could on Hadoop.
  if (!replaces_ && is_folder(path_) && (may_exist_ || !holds_output(path_))) {
    const std::string marker = fmt::format("{}/{}", path_, kSuccess);
    unlink(marker.c_str());
    merge_folder(whole, path_, rename_path);
    if (marks_success_) write_file(marker, "");
    return;
  }
  if (marks_success_) write_file(fmt::format("{}/{}", whole, kSuccess), "");
  if (replaces_ && renameat2(AT_FDCWD, whole.c_str(), AT_FDCWD, path_.c_str(), RENAME_EXCHANGE) == 0) return;
  if (replaces_ && path_exists(path_)) rename_path(path_, staging_ + "/replaced");  // NFS cannot exchange.
  if (rename(whole.c_str(), path_.c_str()) == 0) return;
  if (errno == ENOTEMPTY || errno == EEXIST)
    throw Error("Output directory {} already exists: it appeared while the job ran", uri_);
  throw errno_error("cannot put the output at {}", path_);
}

void add_input_paths(const Split& split, const Configuration& conf, std::vector<std::string>& paths) {
  for (const FileRange& range : split.ranges) {
    paths.push_back(storage_for(range.uri, conf)->local_path(range.uri).value_or(range.uri));
  }
}

}  // namespace pipes
