// FieldSelectionMapReduce: makes keys and values of fields chosen by number, as cut(1) does.
#include <optional>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"
#include "conf/keys.h"
#include "host/framing.h"
#include "stock/stock_step.h"

namespace pipes {
namespace {

// A field that a line lacks is still written, empty, so a range's size is a record's least size.
constexpr int64_t kMaxField = 1'000'000;

struct Selection {
  std::vector<std::pair<size_t, size_t>> ranges;  // First and last.
  std::optional<size_t> all_from;

  bool empty() const { return ranges.empty() && !all_from; }
};

// A comma list of N, N-M, -M and N-.
Selection parse_selection(std::string_view key, std::string_view list) {
  Selection selection;
  for (const std::string_view item : split(list, ",")) {
    const auto field = [&](std::string_view digits) {
      const int64_t number = digits.empty() ? 0 : parse_integer(digits).value_or(-1);
      if (number < 0 || number > kMaxField) {
        throw UsageError("{}: expected N, N-M, -M or N- with fields from 0 to {}, got '{}'", key, kMaxField,
                         excerpt(item));
      }
      return static_cast<size_t>(number);
    };
    const size_t dash = item.find('-');
    if (item.ends_with('-')) {
      selection.all_from = field(item.substr(0, item.size() - 1));
    } else if (!item.empty()) {
      selection.ranges.emplace_back(field(item.substr(0, dash)), field(item.substr(dash + 1)));
    }
  }
  return selection;
}

class FieldSelection final : public StockStep {
 public:
  FieldSelection(const Configuration& conf, Role role)
      : is_mapper_(role == Role::kMapper),
        with_key_(!is_mapper_ || !has_plain_text_input(conf)),
        separator_(conf.get(keys.selection_separator)) {
    const TextKey& key = is_mapper_ ? keys.map_selection : keys.reduce_selection;
    const std::string spec = conf.get(key) + ":";
    const std::vector<std::string_view> lists = split(spec, ":");
    keys_.ranges = parse_selection(key.name, lists[0]).ranges;
    values_ = parse_selection(key.name, lists[1]);
    if (is_mapper_ && keys_.empty()) std::swap(keys_, values_);
  }

  // Where nothing is selected, a reducer gives null and a mapper the empty string.
  Schema output_schema(Schema /*input*/) const override {
    const auto type_of = [&](const Selection& part) {
      return part.empty() && !is_mapper_ ? Type::kNull : Type::kText;
    };
    return {type_of(keys_), type_of(values_)};
  }

  void transform(RecordSource& input, RecordSink& output) const override {
    const Schema schema = input.schema();
    Emitter emitter(output);
    std::string line, repaired, key, value;
    std::vector<std::string_view> fields;
    for_each_record(input, [&](const Record& record) {
      line.clear();
      if (with_key_) {
        append_text(line, schema.key, record.key);
        line += separator_;
      }
      append_text(line, schema.value, record.value);
      cut(as_utf8(line, repaired), fields);
      emitter.emit(select(keys_, fields, key), select(values_, fields, value));
    });
    emitter.flush();
  }

 private:
  void cut(std::string_view line, std::vector<std::string_view>& fields) const {
    fields.clear();
    for (size_t start = 0; start < line.size(); start += fields.back().size() + separator_.size()) {
      fields.push_back(line.substr(start, line.find(separator_, start) - start));
    }
    while (!fields.empty() && fields.back().empty()) fields.pop_back();
  }

  std::string_view select(const Selection& selection, const std::vector<std::string_view>& fields,
                          std::string& text) const {
    text.clear();
    const auto add = [&](size_t i) { text.append(i < fields.size() ? fields[i] : "").append(separator_); };
    for (const auto& [first, last] : selection.ranges) {
      for (size_t i = first; i <= last; ++i) add(i);
    }
    for (size_t i = selection.all_from.value_or(fields.size()); i < fields.size(); ++i) add(i);
    return std::string_view(text).substr(0, text.size() - separator_.size());
  }

  const bool is_mapper_;
  const bool with_key_;
  const std::string separator_;
  Selection keys_;
  Selection values_;
};

}  // namespace

std::unique_ptr<Step> make_field_selection(const Configuration& conf, Role role) {
  return std::make_unique<FieldSelection>(conf, role);
}

}  // namespace pipes
