// Counts words. The mapper is in words.h and the reducer in sum.h.
//
//   pipes-split books | pipes-child --program ./wordcount | pipes-sort | pipes-reduce --program ./wordcount
#include "hadoop/TemplateFactory.hh"
#include "sum.h"
#include "words.h"

int main() { return HadoopPipes::runTask(HadoopPipes::TemplateFactory<Words, Sum>()) ? 0 : 1; }
