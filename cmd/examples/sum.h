// The reducer that the word counts share. Its output can be its input, so it serves as a combiner too.
#pragma once

#include <cstdlib>
#include <string>

#include "hadoop/Pipes.hh"

class Sum : public HadoopPipes::Reducer {
 public:
  explicit Sum(HadoopPipes::TaskContext&) {}

  // HadoopUtils::toInt would stop at 2^31, which a large corpus passes.
  void reduce(HadoopPipes::ReduceContext& context) override {
    long long sum = 0;
    while (context.nextValue()) sum += std::atoll(context.getInputValue().c_str());
    context.emit(context.getInputKey(), std::to_string(sum));
  }
};
