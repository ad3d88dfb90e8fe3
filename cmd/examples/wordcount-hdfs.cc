// Counts words, reading its splits and writing its part files through hdfs.h, so they may be on HDFS or on
// this machine. Add -lhdfs to the link line.
//
//   pipes-submit -input webhdfs://namenode/books -output counts -program ./wordcount-hdfs
#include <cstdio>
#include <string_view>
#include <utility>

#include "hadoop/TemplateFactory.hh"
#include "hdfs.h"
#include "split.h"
#include "sum.h"
#include "words.h"

// Owns a file and the connection to its file system.
class HdfsFile {
 public:
  HdfsFile(const std::string& uri, int flags)
      : uri_(uri), fs_(hdfsConnect(uri.rfind("file:", 0) == 0 ? nullptr : uri.c_str(), 0)) {
    HADOOP_ASSERT(fs_, "cannot connect for " + uri_);
    file_ = hdfsOpenFile(fs_, uri.c_str(), flags, 0, 0, 0);
    HADOOP_ASSERT(file_, "cannot open " + uri_);
  }
  HdfsFile(const HdfsFile&) = delete;

  ~HdfsFile() {
    if (file_) hdfsCloseFile(fs_, file_);
    hdfsDisconnect(fs_);
  }

  void seek(int64_t offset) { HADOOP_ASSERT(hdfsSeek(fs_, file_, offset) == 0, "cannot seek in " + uri_); }

  // Returns how many bytes the line took, with its LF.
  int64_t read_line(std::string& line) {
    for (line.clear();; next_ = end_) {
      if (next_ == end_) {
        next_ = 0;
        end_ = hdfsRead(fs_, file_, buffer_, sizeof buffer_);
        HADOOP_ASSERT(end_ >= 0, "cannot read " + uri_);
        if (end_ == 0) return static_cast<int64_t>(line.size());
      }
      const std::string_view rest(buffer_ + next_, end_ - next_);
      const size_t size = rest.find('\n');
      line += rest.substr(0, size);
      if (size == std::string_view::npos) continue;
      next_ += static_cast<tSize>(size) + 1;
      return static_cast<int64_t>(line.size()) + 1;
    }
  }

  void write(const std::string& text) {
    HADOOP_ASSERT(hdfsWrite(fs_, file_, text.data(), static_cast<tSize>(text.size())) >= 0,
                  "cannot write " + uri_);
  }

  void close() {
    HADOOP_ASSERT(hdfsCloseFile(fs_, std::exchange(file_, nullptr)) == 0, "cannot write " + uri_);
  }

 private:
  std::string uri_;
  hdfsFS fs_;
  hdfsFile file_ = nullptr;
  char buffer_[65536];
  tSize next_ = 0;
  tSize end_ = 0;
};

// Gives the lines that start inside the split.
class SplitReader : public HadoopPipes::RecordReader {
 public:
  explicit SplitReader(HadoopPipes::MapContext& context) : split_(context), file_(split_.uri, O_RDONLY) {
    if (std::string previous; split_.start > 0) {
      file_.seek(split_.start - 1);
      done_ = file_.read_line(previous) - 1;
    }
  }

  bool next(std::string& offset, std::string& line) override {
    if (done_ >= split_.length) return false;
    offset = std::to_string(split_.start + done_);
    const int64_t size = file_.read_line(line);
    HADOOP_ASSERT(size > 0, split_.uri + " is shorter than its split");
    done_ += size;
    if (!line.empty() && line.back() == '\r') line.pop_back();
    return true;
  }

  float getProgress() override { return split_.progress(done_); }

 private:
  Split split_;
  HdfsFile file_;
  int64_t done_ = 0;
};

class CountWriter : public HadoopPipes::RecordWriter {
 public:
  explicit CountWriter(HadoopPipes::ReduceContext& context)
      : file_(part_uri(*context.getJobConf()), O_WRONLY) {}

  void emit(const std::string& word, const std::string& count) override {
    file_.write(word + '\t' + count + '\n');
  }
  void close() override { file_.close(); }

 private:
  // In the attempt's own folder, whose files become output only if the task succeeds.
  static std::string part_uri(const HadoopPipes::JobConf& conf) {
    char name[32];
    std::snprintf(name, sizeof name, "/part-%05d", conf.getInt("mapreduce.task.partition"));
    return conf.get("mapreduce.task.output.dir") + name;
  }

  HdfsFile file_;
};

int main() {
  using Job = HadoopPipes::TemplateFactory<Words, Sum, void, void, SplitReader, CountWriter>;
  return HadoopPipes::runTask(Job()) ? 0 : 1;
}
