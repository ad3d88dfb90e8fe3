// A faulty job for --shake to find: the mean of each key's values, with the reducer as its own combiner.
#include "hadoop/StringUtils.hh"
#include "hadoop/TemplateFactory.hh"

class Fields : public HadoopPipes::Mapper {
 public:
  explicit Fields(HadoopPipes::TaskContext&) {}

  void map(HadoopPipes::MapContext& context) {
    const std::vector<std::string> fields = HadoopUtils::splitString(context.getInputValue(), "\t");
    context.emit(fields.at(0), fields.at(1));
  }
};

class Mean : public HadoopPipes::Reducer {
 public:
  explicit Mean(HadoopPipes::TaskContext&) {}

  void reduce(HadoopPipes::ReduceContext& context) {
    int sum = 0;
    int count = 0;
    for (; context.nextValue(); ++count) sum += HadoopUtils::toInt(context.getInputValue());
    context.emit(context.getInputKey(), HadoopUtils::toString(sum / count));
  }
};

int main() { return HadoopPipes::runTask(HadoopPipes::TemplateFactory<Fields, Mean, void, Mean>()) ? 0 : 1; }
