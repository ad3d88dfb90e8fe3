// TokenCountMapper: each word of a value, with a count of 1.
#include "base/text.h"
#include "base/utf8.h"
#include "stock/stock_step.h"

namespace pipes {
namespace {

class TokenCountMapper final : public StockStep {
 public:
  Schema output_schema(Schema input) const override {
    require_type("TokenCountMapper's input values", Type::kText, input.value);
    return {Type::kText, Type::kLong};
  }

  void transform(RecordSource& input, RecordSink& output) const override {
    Emitter emitter(output);
    std::string repaired;
    for_each_record(input, [&](const Record& record) {
      std::string_view rest = as_utf8(record.value, repaired);
      for (std::string_view word; !(word = take_word(rest)).empty();) emitter.emit(word, kLongOne);
    });
    emitter.flush();
  }
};

}  // namespace

std::unique_ptr<Step> make_token_count_mapper(const Configuration& /*conf*/, Role /*role*/) {
  return std::make_unique<TokenCountMapper>();
}

}  // namespace pipes
