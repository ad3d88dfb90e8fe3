// The mapper that the word counts share: (word, 1) for each word, and two counters.
#pragma once

#include <string>
#include <vector>

#include "hadoop/Pipes.hh"
#include "hadoop/StringUtils.hh"

class Words : public HadoopPipes::Mapper {
 public:
  explicit Words(HadoopPipes::TaskContext& context)
      : lines_(context.getCounter("Word count", "Lines")),
        words_(context.getCounter("Word count", "Words")) {}

  void map(HadoopPipes::MapContext& context) override {
    const std::vector<std::string> words = HadoopUtils::splitString(context.getInputValue(), " \t");
    for (const std::string& word : words) context.emit(word, "1");
    context.incrementCounter(lines_, 1);
    context.incrementCounter(words_, words.size());
  }

 private:
  HadoopPipes::TaskContext::Counter* lines_;
  HadoopPipes::TaskContext::Counter* words_;
};
