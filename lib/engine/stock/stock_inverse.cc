// InverseMapper: swaps each key and value.
#include "stock/stock_step.h"

namespace pipes {
namespace {

class InverseMapper final : public StockStep {
 public:
  Schema output_schema(Schema input) const override { return {input.value, input.key}; }

  void transform(RecordSource& input, RecordSink& output) const override {
    Emitter emitter(output);
    for_each_record(input, [&](const Record& record) { emitter.emit(record.value, record.key); });
    emitter.flush();
  }
};

}  // namespace

std::unique_ptr<Step> make_inverse_mapper(const Configuration& /*conf*/, Role /*role*/) {
  return std::make_unique<InverseMapper>();
}

}  // namespace pipes
