#include "output/committer.h"

#include "fakes.h"
#include "output/job_output.h"

namespace pipes::test {
namespace {

using Files = std::map<std::string, std::string>;

// A folder of files in memory. A name that ends in a slash is a folder in it.
struct FakeDestination final : Destination {
  explicit FakeDestination(std::optional<Files>& its_files) : files(its_files) {}

  std::optional<FileStatus> status() const override {
    return files ? std::optional(FileStatus{.is_folder = true}) : std::nullopt;
  }

  std::vector<FileStatus> list(const std::string& inner_folder) const override {
    std::vector<FileStatus> entries;
    for (const auto& [path, bytes] : files.value_or(Files())) {
      if (parent_path("/" + path) == absolute_path("/" + inner_folder))
        entries.push_back({base_name(path), path.ends_with('/'), bytes.size()});
    }
    return entries;
  }

  bool holds(const std::string& place) const override { return place.starts_with("fake:/out/"); }

  void deliver(const std::string& whole, Arrival arrival) override {
    Files now = arrival == Arrival::kAdding ? files.value_or(Files()) : Files();
    for (const std::string& name : list_folder(whole))
      now[name] = read_file(fmt::format("{}/{}", whole, name));
    files = now;
  }

  std::optional<Files>& files;
};

struct StagedJob {
  explicit StagedJob(std::optional<Files> there, bool overwrite = true,
                     const std::vector<std::string>& needed = {})
      : files(std::move(there)),
        output(fake.job, std::make_unique<FakeDestination>(files), "fake:/out", overwrite, needed) {}

  AttemptId write(int task, int number, const std::string& name, std::string_view bytes) {
    AttemptId id{fake.job.spec.id, Phase::kReduce, task, number};
    make_folders(committer.work_folder(id));
    committer.open_part(id, name)->write(bytes);
    return id;
  }

  Files publish() {
    committer.commit_attempt(write(0, 0, "part-00000", "new"), {});
    committer.prepare_job();
    committer.commit_job();
    return files.value_or(Files());
  }

  FakeJob fake;
  std::optional<Files> files;
  JobOutput output;
  StagingCommitter committer{output};
};

const Files kPublished = {{"_SUCCESS", ""}, {"part-00000", "new"}};

TEST_CASE("only committed attempts are published, and only when the job is") {
  StagedJob job(std::nullopt);
  job.committer.abort_attempt(job.write(1, 0, "part-00001", "failed"));
  job.write(2, 0, "part-00002", "never committed");
  CHECK_FALSE(job.files);
  CHECK(job.publish() == kPublished);
}

TEST_CASE("of two tasks' files of one name the later task's is kept, whichever ended first") {
  StagedJob job(std::nullopt);
  job.committer.commit_attempt(job.write(2, 0, "side", "two"), {});
  job.committer.commit_attempt(job.write(1, 0, "side", "one"), {});
  CHECK(job.publish()["side"] == "two");
  CHECK(job.fake.context.log.hazards().size() == 1);
}

TEST_CASE("a folder is replaced only if that was asked for, and a job made it") {
  CHECK_FAILS_WITH("already exists", StagedJob(Files(), false));
  CHECK(StagedJob(Files{{"_SUCCESS", ""}, {"side", "x"}}).publish() == kPublished);
  CHECK(StagedJob(Files{{"part-00007.gz", ""}, {".part-r-00001.crc", ""}, {"_temporary/", ""}}).publish() ==
        kPublished);
  for (const char* name : {"part-1-intro.md", "part-00000.txt", "part-00000/", "part-1", "notes"})
    CHECK_FAILS_WITH("more than part files", StagedJob(Files{{name, ""}}));
  CHECK_FAILS_WITH("the job needs", StagedJob(Files{{"_SUCCESS", ""}}, true, {"fake:/out/part-00000"}));
}

TEST_CASE("what appears or changes while the job runs is never replaced") {
  for (const char* name : {"thesis", "side/thesis", "part-00000"}) {
    StagedJob job(Files{{"_SUCCESS", ""}, {"part-00000", "old"}, {"side/", ""}});
    Files changed = job.files.value_or(Files());
    changed[name] = "mine!";
    job.files = changed;
    CHECK_FAILS_WITH(name, job.publish());
    CHECK(job.files == changed);
  }
}

TEST_CASE("a folder that tasks made is added to, and another job's output is not") {
  StagedJob adding(std::nullopt);
  adding.files = Files{{"model", "x"}};
  CHECK(adding.publish().size() == 3);

  StagedJob late(std::nullopt);
  late.files = kPublished;
  CHECK_FAILS_WITH("appeared while the job ran", late.publish());
}

TEST_CASE("a stream has the tasks' bytes in the order of its list") {
  FakeJob fake;
  StringSink sink;
  const auto committer = make_stream_committer(fake.context, sink, {7, 2, 5}, 100);
  const auto id = [&](int task) { return AttemptId{fake.job.spec.id, Phase::kMap, task}; };
  for (const int task : {5, 2, 7}) committer->open_part(id(task), "")->write(std::to_string(task));
  committer->commit_attempt(id(5), {});
  CHECK(sink.bytes == "7");
  committer->commit_attempt(id(7), {});
  committer->commit_attempt(id(2), {});
  CHECK(sink.bytes == "725");
}

TEST_CASE("a task that waits for its turn is woken by a stop") {
  FakeJob fake;
  StringSink sink;
  const auto committer = make_stream_committer(fake.context, sink, {0, 1}, 0);
  fake.context.stop.raise();
  CHECK_THROWS_AS(committer->open_part({fake.job.spec.id, Phase::kMap, 1}, "")->write("x"), Cancelled);
  CHECK(sink.bytes.empty());
}

}  // namespace
}  // namespace pipes::test
