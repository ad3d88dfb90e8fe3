// Factories that make each object as `new T(context)`. See hadooppipes(3).
//
//   runTask(TemplateFactory<Mapper, Reducer, Partitioner, Combiner, RecordReader, RecordWriter>());
//
// The last four may be left out, or be void.
#ifndef HADOOP_PIPES_TEMPLATE_FACTORY_HH
#define HADOOP_PIPES_TEMPLATE_FACTORY_HH

#include "Pipes.hh"

namespace HadoopPipes {

template <class M, class R>
class TemplateFactory2 : public Factory {
 public:
  Mapper* createMapper(MapContext& context) const { return new M(context); }
  Reducer* createReducer(ReduceContext& context) const { return new R(context); }
};

template <class M, class R, class P>
class TemplateFactory3 : public TemplateFactory2<M, R> {
 public:
  Partitioner* createPartitioner(MapContext& context) const { return new P(context); }
};

template <class M, class R>
class TemplateFactory3<M, R, void> : public TemplateFactory2<M, R> {};

template <class M, class R, class P, class C>
class TemplateFactory4 : public TemplateFactory3<M, R, P> {
 public:
  Reducer* createCombiner(MapContext& context) const { return new C(context); }
};

template <class M, class R, class P>
class TemplateFactory4<M, R, P, void> : public TemplateFactory3<M, R, P> {};

template <class M, class R, class P, class C, class RR>
class TemplateFactory5 : public TemplateFactory4<M, R, P, C> {
 public:
  RecordReader* createRecordReader(MapContext& context) const { return new RR(context); }
};

template <class M, class R, class P, class C>
class TemplateFactory5<M, R, P, C, void> : public TemplateFactory4<M, R, P, C> {};

template <class M, class R, class P = void, class C = void, class RR = void, class RW = void>
class TemplateFactory : public TemplateFactory5<M, R, P, C, RR> {
 public:
  RecordWriter* createRecordWriter(ReduceContext& context) const { return new RW(context); }
};

template <class M, class R, class P, class C, class RR>
class TemplateFactory<M, R, P, C, RR, void> : public TemplateFactory5<M, R, P, C, RR> {};

}  // namespace HadoopPipes

#endif
