// Counts only the words in dictionary.txt, which -files puts in each task's working folder.
//
//   pipes-submit -files dictionary.txt -input books -output counts -program ./wordcount-dictionary
//       -jobconf mapreduce.pipes.isjavarecordreader=true,mapreduce.pipes.isjavarecordwriter=true
#include <fstream>
#include <unordered_set>

#include "hadoop/SerialUtils.hh"
#include "hadoop/StringUtils.hh"
#include "hadoop/TemplateFactory.hh"
#include "sum.h"

class KnownWords : public HadoopPipes::Mapper {
 public:
  explicit KnownWords(HadoopPipes::TaskContext& context)
      : unknown_(context.getCounter("Dictionary", "Unknown words")) {
    std::ifstream file("dictionary.txt");
    HADOOP_ASSERT(file, "cannot open dictionary.txt; ship it with -files");
    for (std::string word; file >> word;) dictionary_.insert(word);
    context.setStatus("loaded " + std::to_string(dictionary_.size()) + " words");
  }

  void map(HadoopPipes::MapContext& context) override {
    for (const std::string& word : HadoopUtils::splitString(context.getInputValue(), " \t")) {
      if (dictionary_.count(word) > 0) {
        context.emit(word, "1");
      } else {
        context.incrementCounter(unknown_, 1);
      }
    }
  }

 private:
  std::unordered_set<std::string> dictionary_;
  HadoopPipes::TaskContext::Counter* unknown_;
};

int main() { return HadoopPipes::runTask(HadoopPipes::TemplateFactory<KnownWords, Sum>()) ? 0 : 1; }
