#include "conf/configuration.h"

#include <pwd.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <optional>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "conf/xml.h"
#include "os/file.h"

namespace pipes {
namespace {

// Hadoop's own limit. It also ends a cycle, and bounds how much a value can grow.
constexpr int kMaxReplacements = 20;

// The leftmost innermost "${name}" in `text`; empty if there is none.
std::string_view find_reference(std::string_view text) {
  for (size_t at = 0; (at = text.find("${", at)) != std::string_view::npos; at += 2) {
    const size_t end = text.find_first_of("} $", at + 2);
    if (end == std::string_view::npos) break;
    if (text[end] == '}' && end > at + 2) return text.substr(at, end + 1 - at);
  }
  return {};
}

// "X", "X-default" or "X:-default".
std::optional<std::string> environment_value(std::string_view reference) {
  const size_t dash = reference.find('-');
  std::string name(reference.substr(0, dash));
  const bool has_default = dash != std::string_view::npos;
  const bool empty_is_unset = has_default && name.ends_with(':');
  if (empty_is_unset) name.pop_back();
  const char* const value = std::getenv(name.c_str());
  if (value != nullptr && (*value != '\0' || !empty_is_unset)) return value;
  if (has_default) return std::string(reference.substr(dash + 1));
  return std::nullopt;
}

std::optional<std::string> java_system_property(std::string_view name) {
  if (name == "java.io.tmpdir") return "/tmp";
  if (name == "user.dir") return literal(absolute_path("."));
  if (name != "user.name" && name != "user.home") return std::nullopt;
  passwd entry{};
  passwd* user = nullptr;
  char strings[16384];
  getpwuid_r(getuid(), &entry, strings, sizeof strings, &user);
  if (user == nullptr) return "?";  // As Java has it.
  return name == "user.name" ? user->pw_name : user->pw_dir;
}

std::optional<std::string> variable(const Configuration& conf, std::string_view name) {
  std::optional<std::string> value =
      name.starts_with("env.") ? environment_value(name.substr(4)) : java_system_property(name);
  if (!value && conf.has(name)) value = conf.get_raw(name);
  return value;
}

std::optional<int64_t> parse_decimal_or_hex(std::string_view text) {
  const bool negative = text.starts_with('-');
  const std::string_view rest = text.substr(negative ? 1 : 0);
  if (!rest.starts_with("0x") && !rest.starts_with("0X")) return parse_integer(text);
  const std::string digits = (negative ? "-" : "") + std::string(rest.substr(2));
  int64_t value = 0;
  const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, 16);
  if (error != std::errc() || *stop != '\0') return std::nullopt;
  return value;
}

std::optional<int64_t> parse_size_with_suffix(std::string_view text) {
  std::string digits = to_lower(trim(text));
  const size_t power = digits.empty() ? 0 : std::string_view("kmgtpe").find(digits.back()) + 1;
  if (power > 0) digits.pop_back();
  const std::optional<int64_t> count = parse_integer(digits);
  int64_t size = 0;
  if (!count || __builtin_mul_overflow(*count, int64_t{1} << 10 * power, &size)) return std::nullopt;
  return size;
}

template <typename Number>
Number well_formed(std::optional<Number> value, const Key& key, std::string_view expected,
                   std::string_view text) {
  if (!value) throw UsageError("{} must be {}, not '{}'", key.name, expected, excerpt(text));
  return *value;
}

}  // namespace

std::string literal(std::string_view text, std::string_view marks) {
  std::string hidden;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool hides = text.substr(at).starts_with("${") || marks.find(text[at]) != std::string_view::npos;
    hidden += hides ? fmt::format("${{byte {:02x}}}", int{text[at]}) : std::string{text[at]};
  }
  return hidden;
}

std::string from_literal(std::string text) {
  for (size_t at = 0; (at = text.find("${byte ", at)) != std::string::npos; ++at) {
    for (const char mark : {'$', ',', '#'}) {
      const std::string hidden = literal({&mark, 1}, {&mark, 1});
      if (text.compare(at, hidden.size(), hidden) != 0) continue;
      text.replace(at, hidden.size(), 1, mark);
      break;
    }
  }
  return text;
}

std::string default_text(const Key& key) {
  return std::visit([](auto value) { return fmt::format("{}", value); }, key.fallback);
}

void Configuration::set(std::string_view key, std::string_view value) {
  entries_.insert_or_assign(std::string(current_name_of(trim(key))), std::string(value));
}

void Configuration::unset(std::string_view key) { entries_.erase(std::string(current_name_of(key))); }

void Configuration::set_default(const Key& key) {
  if (!has(key)) set(key, default_text(key));
}

void Configuration::load_xml(const std::string& path) {
  if (!path_exists(path)) {
    return warn(path, "the configuration file " + printable(path) +
                          " does not exist; like Hadoop, going on without it");
  }
  files_.push_back(absolute_path(path));
  for (const XmlProperty& property : read_xml_properties(path)) {
    const std::string_view key = current_name_of(property.name);
    if (!property.value.empty() && !final_keys_.contains(key)) set(key, property.value);
    if (property.is_final) final_keys_.emplace(key);
  }
}

void Configuration::load_site_files() {
  const char* const folder = std::getenv("HADOOP_CONF_DIR");
  if (folder == nullptr || *folder == '\0') return;
  for (const char* const name : {"/core-site.xml", "/hdfs-site.xml", "/mapred-site.xml"}) {
    if (const std::string path = std::string(folder) + name; is_visible_file(path)) load_xml(path);
  }
}

bool Configuration::has(std::string_view key) const { return !get_raw(key).empty(); }

std::string Configuration::get_raw(std::string_view key) const {
  const auto entry = entries_.find(current_name_of(key));
  return entry == entries_.end() ? std::string() : entry->second;
}

std::string Configuration::get(std::string_view key, std::string_view fallback) const {
  return has(key) ? from_literal(expand(key)) : std::string(fallback);
}

std::string Configuration::expand(std::string_view key) const {
  std::string text = get_raw(key);
  for (int replaced = 0; replaced < kMaxReplacements; ++replaced) {
    const std::string_view reference = find_reference(text);
    if (reference.empty()) return text;
    const std::optional<std::string> value = variable(*this, reference.substr(2, reference.size() - 3));
    if (!value) return text;
    if (value->find(reference) != std::string::npos) return get_raw(key);
    text.replace(static_cast<size_t>(reference.data() - text.data()), reference.size(), *value);
  }
  throw UsageError("the variables in {}='{}' form a cycle, or reach the limit of {} replacements",
                   printable(key), excerpt(get_raw(key)), kMaxReplacements);
}

int64_t Configuration::get(const IntKey& key, int64_t fallback) const {
  if (!has(key)) return fallback;
  const std::string text = get(key.name);
  const int64_t value = well_formed(parse_decimal_or_hex(trim(text)), key, "a whole number", text);
  const auto [least, most] = key.range;
  if (value >= least && value <= most) return value;
  if (most == INT64_MAX) throw UsageError("{} must be above {}, not {}", key.name, least - 1, value);
  throw UsageError("{} must be from {} to {}, not {}", key.name, least, most, value);
}

double Configuration::get(const DoubleKey& key) const {
  if (!has(key)) return std::get<double>(key.fallback);
  const std::string text = get(key.name);
  const double value = well_formed(parse_double(text), key, "a number", text);
  const auto [least, most] = key.range;
  if (most == INT64_MAX || (value > static_cast<double>(least) && value <= static_cast<double>(most)))
    return value;
  throw UsageError("{} must be above {} and at most {}, not {}", key.name, least, most, value);
}

bool Configuration::get(const BoolKey& key, bool fallback) const {
  const std::string text = to_lower(trim(get(key.name)));
  if (text == "true" || text == "false") return text == "true";
  if (!text.empty()) {
    warn(key.name, fmt::format("{}='{}' is neither true nor false; like Hadoop, taking the default, {}",
                               key.name, excerpt(text), fallback));
  }
  return fallback;
}

int64_t Configuration::get(const SizeKey& key, int64_t fallback) const {
  if (!has(key)) return fallback;
  const std::string text = get(key.name);
  return well_formed(parse_size_with_suffix(text), key, "a size such as 4096, 64k or 128m", text);
}

}  // namespace pipes
