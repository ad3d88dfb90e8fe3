// Counts words, summing within each map first. Each reducer gets a stretch of the alphabet, so the part
// files are in order when read one after another.
//
//   pipes-submit -input books -output counts -program ./wordcount-combiner -reduces 4
//       -jobconf mapreduce.pipes.isjavarecordreader=true,mapreduce.pipes.isjavarecordwriter=true
#include <algorithm>

#include "hadoop/TemplateFactory.hh"
#include "sum.h"
#include "words.h"

class ByFirstLetter : public HadoopPipes::Partitioner {
 public:
  explicit ByFirstLetter(HadoopPipes::TaskContext&) {}

  int partition(const std::string& word, int reducers) override {
    const int letter = std::clamp(static_cast<unsigned char>(word[0]) - 'a', 0, 25);
    return letter * reducers / 26;
  }
};

int main() {
  return HadoopPipes::runTask(HadoopPipes::TemplateFactory<Words, Sum, ByFirstLetter, Sum>()) ? 0 : 1;
}
