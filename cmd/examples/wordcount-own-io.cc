// Counts words, reading local text files and writing the part files itself. That is what Hadoop expects of a
// Pipes program unless it is told otherwise, so the job needs no settings:
//
//   pipes-submit -input books -output counts -program ./wordcount-own-io
#include <cstdio>
#include <filesystem>
#include <fstream>

#include "hadoop/SerialUtils.hh"
#include "hadoop/TemplateFactory.hh"
#include "split.h"
#include "sum.h"
#include "words.h"

static std::string local_path(const std::string& uri) {
  HADOOP_ASSERT(uri.rfind("file:", 0) == 0, "not a local file: " + uri);
  return uri.substr(5);
}

// Gives the lines that start inside the split, so that each line of the file goes to exactly one map.
class LineReader : public HadoopPipes::RecordReader {
 public:
  explicit LineReader(HadoopPipes::MapContext& context) : split_(context) {
    file_.open(local_path(split_.uri), std::ios::binary);
    HADOOP_ASSERT(file_, "cannot open " + split_.uri);
    if (std::string previous; split_.start > 0 && std::getline(file_.seekg(split_.start - 1), previous))
      done_ = static_cast<int64_t>(previous.size());
  }

  bool next(std::string& offset, std::string& line) override {
    if (done_ >= split_.length) return false;
    HADOOP_ASSERT(std::getline(file_, line), "cannot read all of " + split_.uri);
    offset = std::to_string(split_.start + done_);
    done_ += static_cast<int64_t>(line.size()) + 1;
    if (!line.empty() && line.back() == '\r') line.pop_back();
    return true;
  }

  float getProgress() override { return split_.progress(done_); }

 private:
  Split split_;
  std::ifstream file_;
  int64_t done_ = 0;
};

// Writes in the attempt's own folder, whose files become output only if the task succeeds.
class PartWriter : public HadoopPipes::RecordWriter {
 public:
  explicit PartWriter(HadoopPipes::ReduceContext& context) {
    const HadoopPipes::JobConf& conf = *context.getJobConf();
    const std::string folder = local_path(conf.get("mapreduce.task.output.dir"));
    std::filesystem::create_directories(folder);

    char name[32];
    std::snprintf(name, sizeof name, "/part-%05d", conf.getInt("mapreduce.task.partition"));
    path_ = folder + name;
    file_.open(path_, std::ios::binary);
    HADOOP_ASSERT(file_, "cannot create " + path_);
  }

  void emit(const std::string& word, const std::string& count) override {
    file_ << word << '\t' << count << '\n';
  }

  void close() override {
    file_.close();
    HADOOP_ASSERT(file_, "cannot write " + path_);
  }

 private:
  std::string path_;
  std::ofstream file_;
};

int main() {
  using Job = HadoopPipes::TemplateFactory<Words, Sum, void, void, LineReader, PartWriter>;
  return HadoopPipes::runTask(Job()) ? 0 : 1;
}
