// LongSumReducer: the sum of each key's values, which wraps.
#include "stock/stock_step.h"
#include "wire/vint.h"

namespace pipes {
namespace {

class LongSumReducer final : public StockStep {
 public:
  Schema output_schema(Schema input) const override {
    require_type("LongSumReducer's input values", Type::kLong, input.value);
    return input;
  }

  void transform(RecordSource& input, RecordSink& output) const override {
    Emitter emitter(output);
    uint64_t sum = 0;
    for_each_group(
        input, [&](std::string_view /*key*/) { sum = 0; },
        [&](std::string_view value) { sum += static_cast<uint64_t>(integer_of(Type::kLong, value)); },
        [&](std::string_view key) {
          char content[sizeof sum];
          emitter.emit(key, {content, put_big_endian(content, sum)});
        });
    emitter.flush();
  }
};

}  // namespace

std::unique_ptr<Step> make_long_sum_reducer(const Configuration& /*conf*/, Role /*role*/) {
  return std::make_unique<LongSumReducer>();
}

}  // namespace pipes
