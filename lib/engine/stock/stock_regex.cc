// RegexMapper: each match in a value, with a count of 1.
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"
#include "conf/keys.h"
#include "stock/stock_step.h"

namespace pipes {
namespace {

constexpr std::string_view kAsciiClasses[] = {"Alnum", "Alpha", "ASCII", "Blank", "Cntrl", "Digit", "Graph",
                                              "Lower", "Print", "Punct", "Space", "Upper", "XDigit"};

// Translates the escape that `rest` starts with, and takes it off.
std::string take_escape(std::string_view& rest, bool in_class) {
  const auto take = [&](size_t size) {
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(taken.size());
    return taken;
  };
  if (rest.starts_with("\\Q")) return std::string(take(rest.find("\\E")));
  if (rest.starts_with("\\u")) return fmt::format("\\x{{{}}}", take(6).substr(2));
  const size_t brace = rest.find('}');
  if (to_lower(rest.substr(0, 3)) != "\\p{" || brace == std::string_view::npos) return std::string(take(2));

  const char letter = rest[1];
  std::string_view name = take(brace + 1).substr(3, brace - 3);
  if (std::ranges::count(kAsciiClasses, name) > 0) {
    const std::string posix = fmt::format("[:{}{}:]", letter == 'P' ? "^" : "", to_lower(name));
    return in_class ? posix : "[" + posix + "]";
  }
  if (name.starts_with("Is")) name.remove_prefix(2);
  return fmt::format("\\{}{{{}}}", letter, name);
}

// Translates Java's syntax to PCRE2's, and refuses what PCRE2 would accept with another meaning.
std::string to_pcre(std::string_view java) {
  std::string pattern;
  size_t class_start = 0;  // In `pattern`, of the first member of an open class.
  while (!java.empty()) {
    if (java[0] == '\\') {
      pattern += take_escape(java, class_start != 0);
      continue;
    }
    if (class_start != 0 ? java[0] == '[' || java.starts_with("&&") : java.starts_with("(?U")) {
      throw UsageError("{}: Java's nested classes, && and (?U) are not supported, at '{}'", keys.regex.name,
                       excerpt(java));
    }
    if (java[0] == '[') class_start = pattern.size() + (java.starts_with("[^") ? 2 : 1);
    if (java[0] == ']' && pattern.size() > class_start) class_start = 0;
    pattern += java[0];
    java.remove_prefix(1);
  }
  return pattern;
}

std::string describe_pcre_error(int code) {
  PCRE2_UCHAR text[256] = {};
  pcre2_get_error_message(code, text, sizeof text);
  return reinterpret_cast<const char*>(text);
}

PCRE2_SPTR bytes_of(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

class RegexMapper final : public StockStep {
 public:
  explicit RegexMapper(const Configuration& conf) : group_(conf.get(keys.regex_group)) {
    if (!conf.has(keys.regex)) throw UsageError("RegexMapper needs a pattern in {}", keys.regex.name);
    const std::string java = conf.get(keys.regex);
    const std::string pattern = "(*ANYCRLF)" + to_pcre(java);
    int error = 0;
    size_t offset = 0;
    code_.reset(pcre2_compile(bytes_of(pattern), pattern.size(), PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C, &error,
                              &offset, nullptr));
    if (!code_) throw UsageError("{}={}: {}", keys.regex.name, excerpt(java), describe_pcre_error(error));
    pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);

    uint32_t groups = 0;
    pcre2_pattern_info(code_.get(), PCRE2_INFO_CAPTURECOUNT, &groups);
    if (group_ < 0 || group_ > groups) {
      throw UsageError("{} is {}, but the pattern has {}", keys.regex_group.name, group_,
                       count_of(groups, "group"));
    }
  }

  Schema output_schema(Schema input) const override {
    require_type("RegexMapper's input values", Type::kText, input.value);
    return {Type::kText, Type::kLong};
  }

  void transform(RecordSource& input, RecordSink& output) const override {
    const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(
        pcre2_match_data_create_from_pattern(code_.get(), nullptr), pcre2_match_data_free);
    const size_t* const bounds = pcre2_get_ovector_pointer(match.get());
    const size_t* const group = bounds + 2 * group_;
    Emitter emitter(output);
    std::string repaired;
    for_each_record(input, [&](const Record& record) {
      const std::string_view text = as_utf8(record.value, repaired);
      for (size_t at = 0; find(text, at, match.get());) {
        if (group[0] == PCRE2_UNSET)
          throw PermanentError("group {} took no part in a match in '{}'", group_, excerpt(text));
        emitter.emit(text.substr(group[0], group[1] - group[0]), kLongOne);
        at = bounds[1];
        if (bounds[0] < at) continue;
        if (at == text.size()) break;
        at += decode_utf8(text.substr(at)).size;
      }
    });
    emitter.flush();
  }

 private:
  bool find(std::string_view text, size_t start, pcre2_match_data* match) const {
    const auto search = [&](uint32_t options) {
      return pcre2_match(code_.get(), bytes_of(text), text.size(), start, PCRE2_NO_UTF_CHECK | options, match,
                         nullptr);
    };
    int result = search(0);
    if (result == PCRE2_ERROR_JIT_STACKLIMIT) result = search(PCRE2_NO_JIT);
    if (result < PCRE2_ERROR_NOMATCH) {
      throw PermanentError("{}: {}, in '{}'", keys.regex.name, describe_pcre_error(result), excerpt(text));
    }
    return result != PCRE2_ERROR_NOMATCH;
  }

  const int64_t group_;
  std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)> code_{nullptr, pcre2_code_free};
};

}  // namespace

std::unique_ptr<Step> make_regex_mapper(const Configuration& conf, Role /*role*/) {
  return std::make_unique<RegexMapper>(conf);
}

}  // namespace pipes
