// The highest air temperature of each year, in tenths of a degree Celsius, from the fixed-width records of
// NOAA's Integrated Surface Database. max_temperature_mapper.py is the same job for Streaming.
//
//   pipes-submit -input ncdc -output hottest -program ./max-temperature
//       -jobconf mapreduce.pipes.isjavarecordreader=true,mapreduce.pipes.isjavarecordwriter=true
#include <algorithm>
#include <climits>

#include "hadoop/SerialUtils.hh"
#include "hadoop/StringUtils.hh"
#include "hadoop/TemplateFactory.hh"

class Readings : public HadoopPipes::Mapper {
 public:
  explicit Readings(HadoopPipes::TaskContext& context)
      : unusable_(context.getCounter("Temperature", "Missing or suspect")) {}

  void map(HadoopPipes::MapContext& context) override {
    const std::string& line = context.getInputValue();
    HADOOP_ASSERT(line.size() >= 93, "too short for a weather record: " + line);
    const std::string temperature = line.substr(87, 5);
    const bool is_trusted = std::string("01459").find(line[92]) != std::string::npos;
    if (temperature != "+9999" && is_trusted) {
      context.emit(line.substr(15, 4), temperature);
    } else {
      context.incrementCounter(unusable_, 1);
    }
  }

 private:
  HadoopPipes::TaskContext::Counter* unusable_;
};

class Highest : public HadoopPipes::Reducer {
 public:
  explicit Highest(HadoopPipes::TaskContext&) {}

  void reduce(HadoopPipes::ReduceContext& context) override {
    int highest = INT_MIN;
    while (context.nextValue()) highest = std::max(highest, HadoopUtils::toInt(context.getInputValue()));
    context.emit(context.getInputKey(), HadoopUtils::toString(highest));
  }
};

int main() { return HadoopPipes::runTask(HadoopPipes::TemplateFactory<Readings, Highest>()) ? 0 : 1; }
