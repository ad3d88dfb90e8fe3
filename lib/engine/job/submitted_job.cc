#include "job/submitted_job.h"

#include <algorithm>
#include <cstring>

#include "base/log.h"
#include "base/text.h"
#include "conf/cache_entries.h"
#include "conf/settings_file.h"
#include "format/output_format.h"
#include "job/manifest.h"
#include "os/signals.h"
#include "storage/glob.h"
#include "storage/uri.h"

namespace pipes {
namespace {

std::string make_job_folder(const JobRequest& request, Job& job) {
  if (request.resumes) return request.job_folder;
  if (!request.job_folder.empty()) return JobFolder::create(request.job_folder);
  return job.context().keeper.make_scratch_folder(request.is_distributed
                                                      ? absolute_path(".pipes-job-")
                                                      : job.resources().temporary_folder + "/pipes-job-");
}

// A pattern that matches this local file alone.
std::string pattern_for(std::string_view path) {
  std::string pattern = "file:";
  for (const char c : path)
    pattern += std::strchr("\\*?[]{}", c) ? std::string{'\\', c} : c == ',' ? "{\\,}" : std::string{c};
  return pattern;
}

void save_standard_input(const std::string& path) {
  File input = File::open("-");
  if (input.is_terminal())
    throw UsageError("-input - reads standard input, which is a terminal; pipe the data in");
  File copy = File::create(path, 0600);
  copy_bytes(input, copy);
  copy.finish();
}

bool keeps_traffic(const JobRequest& request) {
  return request.dumps == Dumps::kAll ||
         request.settings.get_bool("mapreduce.pipes.commandfile.preserve", false);
}

// Of two lists of splits that differ.
std::string first_change(const std::vector<Split>& was, const std::vector<Split>& is) {
  std::map<std::string, std::pair<uint64_t, int64_t>> old_files, new_files;
  for (const auto& [splits, files] : {std::pair(&was, &old_files), std::pair(&is, &new_files)}) {
    for (const Split& split : *splits) {
      for (const FileRange& range : split.ranges) (*files)[range.uri] = {range.file_size, range.modified_ns};
    }
  }
  for (const auto& [uri, state] : new_files) {
    if (!old_files.contains(uri)) return display_name(uri) + " is new";
    if (old_files[uri] != state) return display_name(uri) + " has been modified";
    old_files.erase(uri);
  }
  return old_files.empty() ? "it splits differently" : display_name(old_files.begin()->first) + " is gone";
}

}  // namespace

SubmittedJob::SubmittedJob(const JobRequest& request, Keeper& keeper)
    : request_(request), job_(request.settings, keeper), folder_(make_job_folder(request, job_)) {
  folder_.lock();
  make_output_format(job_.conf());
  plan();
  std::vector<std::string> needed = {folder_.path()};
  for (const Split& split : splits_) add_input_paths(split, job_.conf(), needed);
  output_.emplace(job_, request.output, request.overwrite, needed);
  request.resumes ? check_unchanged() : write_folder();
  folder_.check_outputs();
  warn_of_unshipped_files(job_);
  if (const size_t lost = folder_.given_up_maps().size()) {
    warn("given up",
         fmt::format(
             "the reduces began without {} that had been given up, so the output will lack those records",
             count_of(lost, "map")));
  }
}

void SubmittedJob::plan() {
  std::vector<std::string> inputs = request_.inputs;
  const std::string saved = folder_.path() + "/stdin";
  if (std::count(inputs.begin(), inputs.end(), "-") > 0 && !request_.resumes) save_standard_input(saved);
  std::replace(inputs.begin(), inputs.end(), std::string("-"), pattern_for(saved));
  splits_ = request_.plan ? request_.plan(job_) : job_.plan(inputs);
}

void SubmittedJob::write_folder() {
  StringSink splits;
  write_splits(splits_, splits);
  write_file(folder_.splits_path(), splits.bytes, 0600);

  Configuration settings = job_.conf();
  settings.set(kCacheFiles,
               request_.settings.get_raw(kCacheFiles));  // Without the program, which --program may replace.
  save_job_settings(settings, folder_.path());
  Manifest manifest{request_.inputs, request_.output, request_.overwrite, request_.settings};
  if (!request_.job_folder.empty() || request_.is_distributed) {
    manifest.fingerprints = fingerprints_of(job_);
    manifest.outside_settings = outside_settings_of(job_.conf());
  }
  manifest.save(folder_.path());
}

void SubmittedJob::check_unchanged() {
  std::vector<Split> old_splits;
  for (NumberedSplit& split : folder_.read_splits().splits) old_splits.push_back(std::move(split.split));
  if (old_splits != splits_) {
    throw UsageError("cannot resume: the input has changed: {}. Run the job afresh, with a new --job-dir",
                     first_change(old_splits, splits_));
  }
  Manifest manifest = Manifest::load(folder_.path());
  Fingerprints outside = outside_settings_of(job_.conf());
  for (const auto& [name, print] : manifest.outside_settings) {
    if (outside[name] != print && folder_.has_finished_tasks())
      throw UsageError("cannot resume: {} has changed. Run the job afresh, with a new --job-dir",
                       printable(name));
  }
  const Fingerprints now = fingerprints_of(job_);
  std::vector<std::string> changed;
  for (const auto& [name, print] : now) {
    if (manifest.fingerprints[name] != print) changed.push_back(printable(name));
  }
  if (changed.empty()) return;

  // A job that had no --job-dir kept no results, so there is nothing to choose.
  if (request_.if_changed == IfChanged::kRefuse && folder_.has_finished_tasks()) {
    throw UsageError(
        "the program has changed since the job started: {}. Give --if-changed keep to keep what the old one "
        "finished, or "
        "--if-changed rerun to run every task again",
        join(changed, ", "));
  }
  log(Level::kInfo, fmt::format("The program has changed since the job started: {}", join(changed, ", ")));
  if (request_.if_changed != IfChanged::kKeep) folder_.uncommit_all();
  manifest.fingerprints = now;
  manifest.save(folder_.path());
}

JobResult SubmittedJob::run(const std::function<std::vector<std::string>(JobReport&)>& run_tasks) {
  if (request_.dumps != Dumps::kNone || keeps_traffic(request_) || request_.is_distributed)
    job_.context().keeper.keep(folder_.path());
  JobReport report(job_, folder_, static_cast<int>(splits_.size()));
  if (request_.on_start) request_.on_start(folder_.path());
  std::optional<std::string> cause;
  try {
    const Interruption interruption(job_.context().stop);
    report.start_progress(request_.progress);
    const std::vector<std::string> folders = run_tasks(report);
    if (job_.context().stop.is_raised()) throw Cancelled();
    output_->assemble(folders);
    if (request_.objection) cause = request_.objection(report.tally({}));
    if (!cause) output_->publish();
  } catch (const OutputClosed&) {
    throw;
  } catch (const std::bad_alloc&) {
    cause = "out of memory; try a smaller --memory or fewer --jobs";
  } catch (const std::exception& error) {
    cause = caught_signal() != 0 ? fmt::format("the job was stopped by SIG{}", sigabbrev_np(caught_signal()))
                                 : error.what();
    if (request_.objection) cause = request_.objection(report.tally(cause)).value_or(*cause);
  }
  JobResult result = report.conclude(cause);
  result.settings = job_.conf();
  result.splits = splits_;
  result.output_folder = output_->local_folder();
  if (keep_folder(result)) result.job_folder = folder_.path();
  report.log_end(result);
  return result;
}

bool SubmittedJob::keep_folder(const JobResult& result) {
  const auto is_final = [](const FailedAttempt& attempt) { return attempt.is_final; };
  const bool can_repeat =
      !result.succeeded && (std::any_of(result.failures.begin(), result.failures.end(), is_final) ||
                            (request_.is_distributed && folder_.has_finished_tasks()));
  const bool has_dumps = keeps_traffic(request_) || (request_.dumps == Dumps::kFailed &&
                                                     (!result.succeeded || !result.failures.empty()));
  const bool is_kept = !request_.job_folder.empty() || can_repeat || has_dumps;
  Keeper& keeper = job_.context().keeper;
  is_kept ? keeper.keep(folder_.path()) : keeper.discard(folder_.path());
  return is_kept;
}

}  // namespace pipes
