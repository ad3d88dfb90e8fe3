// IdentityMapper and IdentityReducer.
#include "stock/stock_step.h"

namespace pipes {
namespace {

class Identity final : public StockStep {
 public:
  Schema output_schema(Schema input) const override { return input; }
  void transform(RecordSource& input, RecordSink& output) const override { copy_records(input, output); }
};

}  // namespace

std::unique_ptr<Step> make_identity(const Configuration& /*conf*/, Role /*role*/) {
  return std::make_unique<Identity>();
}

}  // namespace pipes
