// Counts words, reading local text files and writing the part files itself. That is what Hadoop expects of a
// Pipes program unless it is told otherwise, so the job needs no settings:
//
//   pipes-submit -input books -output counts -program ./wordcount-own-io
#include <cstdio>
#include <filesystem>
#include <fstream>

#include "hadoop/SerialUtils.hh"
#include "hadoop/TemplateFactory.hh"
#include "sum.h"
#include "words.h"

static std::string local_path(const std::string& uri) {
  HADOOP_ASSERT(uri.rfind("file:", 0) == 0, "not a local file: " + uri);
  return uri.substr(5);
}

// A split's numbers are 8 bytes each, not the vints that deserializeLong reads.
static int64_t read_long(HadoopUtils::InStream& in) {
  unsigned char bytes[8];
  in.read(bytes, sizeof bytes);
  uint64_t number = 0;
  for (const unsigned char byte : bytes) number = number << 8 | byte;
  return static_cast<int64_t>(number);
}

// Gives the lines that start inside the split, so that each line of the file goes to exactly one map.
class LineReader : public HadoopPipes::RecordReader {
 public:
  explicit LineReader(HadoopPipes::MapContext& context) {
    HadoopUtils::StringInStream split(context.getInputSplit());
    HadoopUtils::deserializeString(uri_, split);
    start_ = read_long(split);
    length_ = read_long(split);

    file_.open(local_path(uri_), std::ios::binary);
    HADOOP_ASSERT(file_, "cannot open " + uri_);
    if (std::string previous; start_ > 0 && std::getline(file_.seekg(start_ - 1), previous))
      done_ = static_cast<int64_t>(previous.size());
  }

  bool next(std::string& offset, std::string& line) override {
    if (done_ >= length_) return false;
    HADOOP_ASSERT(std::getline(file_, line), "cannot read all of " + uri_);
    offset = std::to_string(start_ + done_);
    done_ += static_cast<int64_t>(line.size()) + 1;
    if (!line.empty() && line.back() == '\r') line.pop_back();
    return true;
  }

  float getProgress() override { return done_ < length_ ? static_cast<float>(done_) / length_ : 1; }

 private:
  std::string uri_;
  std::ifstream file_;
  int64_t start_ = 0;
  int64_t length_ = 0;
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
