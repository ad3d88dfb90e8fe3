#include "conf/xml.h"

#include <expat.h>
#include <iconv.h>

#include <exception>
#include <memory>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "os/file.h"

namespace pipes {
namespace {

// What a file and the files that it includes gather together.
struct Gathered {
  std::vector<XmlProperty> properties;
  size_t bytes = 0;
  size_t files = 0;
};

std::string read_within_limit(const std::string& path, size_t& total_bytes) {
  File file = File::open(path);
  std::string bytes;
  char piece[16384];
  while (const size_t size = file.read(piece, sizeof piece)) {
    if ((total_bytes += size) > kMaxXmlBytes) {
      throw Error("{}: the configuration is larger than the limit of {} MiB", printable(path),
                  kMaxXmlBytes >> 20);
    }
    bytes.append(piece, size);
  }
  return bytes;
}

std::optional<std::string> convert_to_utf8(std::string bytes, const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) return std::nullopt;
  std::string text(4 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left != 0) return std::nullopt;
  text.resize(text.size() - out_left);
  return text;
}

std::string attribute(const char** attributes, std::string_view name) {
  for (; *attributes != nullptr; attributes += 2) {
    if (attributes[0] == name) return attributes[1];
  }
  return "";
}

class XmlFile {
 public:
  XmlFile(std::string path, size_t depth, Gathered& gathered)
      : path_(std::move(path)), depth_(depth), gathered_(gathered) {}

  void read() {
    const std::string bytes = read_within_limit(path_, gathered_.bytes);
    parse(bytes, nullptr);
    if (foreign_encoding_.empty()) return;
    const std::optional<std::string> text = convert_to_utf8(bytes, foreign_encoding_);
    if (!text) fail("cannot decode it as " + excerpt(foreign_encoding_));
    parse(*text, "UTF-8");
  }

 private:
  struct Element {
    std::string name;
    std::string missing_file = {};  // Of an include, until its fallback is seen.
    bool is_ignored = false;
  };

  // No exception may pass through expat.
  template <auto method, typename... Args>
  static void handle(void* data, Args... args) {
    auto* const file = static_cast<XmlFile*>(data);
    try {
      if (!file->failure_) (file->*method)(args...);
    } catch (...) {
      file->failure_ = std::current_exception();
      XML_StopParser(file->parser_.get(), XML_FALSE);
    }
  }

  // Stops at the declaration, and sets foreign_encoding_, if expat lacks the encoding.
  void parse(const std::string& bytes, const char* encoding) {
    parser_.reset(XML_ParserCreate(encoding));
    XML_Parser parser = parser_.get();
    if (parser == nullptr) throw std::bad_alloc();
    XML_SetUserData(parser, this);
    XML_SetElementHandler(parser, handle<&XmlFile::open_element>, handle<&XmlFile::close_element>);
    XML_SetCharacterDataHandler(parser, handle<&XmlFile::add_text>);
    // Without this, expat would leave out an external entity in silence.
    XML_SetExternalEntityRefHandler(parser, [](XML_Parser, auto...) -> int { return XML_STATUS_ERROR; });
    const auto note_encoding = [](void* name, const char* declared, XML_Encoding*) -> int {
      *static_cast<std::string*>(name) = declared;
      return XML_STATUS_ERROR;
    };
    XML_SetUnknownEncodingHandler(parser, note_encoding, &foreign_encoding_);

    XML_Parse(parser, bytes.data(), static_cast<int>(bytes.size()), XML_TRUE);
    if (failure_) std::rethrow_exception(failure_);
    const XML_Error error = XML_GetErrorCode(parser);
    if (error == XML_ERROR_EXTERNAL_ENTITY_HANDLING) fail("an external entity is not read; use xi:include");
    if (error != XML_ERROR_NONE && error != XML_ERROR_UNKNOWN_ENCODING) {
      fail(fmt::format("bad XML: {}", XML_ErrorString(error)));
    }
  }

  void open_element(const char* qualified_name, const char** attributes) {
    if (open_.size() > kMaxElementDepth)
      fail(fmt::format("elements nest past the limit of {}", kMaxElementDepth));
    const std::string_view name(qualified_name);
    Element element{std::string(name.substr(name.find(':') + 1))};
    Element& parent = open_.back();
    element.is_ignored = parent.is_ignored;
    if (parent.name == "include" && !element.is_ignored) {
      element.is_ignored = element.name != "fallback" || parent.missing_file.empty();
      if (!element.is_ignored) parent.missing_file.clear();
    }
    if (parent.name == "property") text_.clear();
    if (element.name == "include" && !element.is_ignored) {
      element.missing_file = include(attribute(attributes, "href"));
    } else if (element.name == "property") {
      property_ = {attribute(attributes, "name"), attribute(attributes, "value"),
                   attribute(attributes, "final") == "true"};
    }
    open_.push_back(std::move(element));
  }

  void add_text(const char* text, int size) { text_.append(text, static_cast<size_t>(size)); }

  void close_element(const char* /*name*/) {
    const Element element = std::move(open_.back());
    open_.pop_back();
    if (element.is_ignored) return;
    if (!element.missing_file.empty()) {
      fail(fmt::format("the included file {} does not exist, and there is no xi:fallback",
                       printable(element.missing_file)));
    }
    if (element.name == "property") {
      property_.name = std::string(trim(property_.name));
      if (!property_.name.empty()) gathered_.properties.push_back(property_);
    } else if (open_.back().name == "property" && !text_.empty()) {
      if (element.name == "name") property_.name = text_;
      if (element.name == "value") property_.value = text_;
      if (element.name == "final") property_.is_final = text_ == "true";
    }
  }

  // Returns the file's path if it is missing, and else nothing.
  std::string include(std::string href) {
    if (href.starts_with("file:")) href.erase(0, 5);
    if (href.empty()) fail("xi:include has no href");
    if (href.find("://") != std::string::npos)
      fail("only a local file can be included, not " + excerpt(href));
    std::string path = href.starts_with('/') ? href : parent_path(absolute_path(path_)) + "/" + href;
    if (!is_regular_file(path)) return path;
    if (depth_ == kMaxIncludeDepth) {
      fail(fmt::format("includes form a cycle, or nest past the limit of {}", kMaxIncludeDepth));
    }
    if (++gathered_.files > kMaxXmlFiles)
      fail(fmt::format("includes pass the limit of {} files", kMaxXmlFiles));
    XmlFile(path, depth_ + 1, gathered_).read();
    return "";
  }

  [[noreturn]] void fail(std::string_view reason) const {
    throw Error("{}, line {}: {}", printable(path_), XML_GetCurrentLineNumber(parser_.get()), reason);
  }

  const std::string path_;
  const size_t depth_;
  Gathered& gathered_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{nullptr, XML_ParserFree};
  std::vector<Element> open_{Element{}};
  XmlProperty property_;
  std::string text_;
  std::string foreign_encoding_;
  std::exception_ptr failure_;
};

}  // namespace

std::vector<XmlProperty> read_xml_properties(const std::string& path) {
  Gathered gathered;
  try {
    XmlFile(path, 0, gathered).read();
  } catch (const Error& error) {
    throw UsageError("{}", error.what());
  }
  return std::move(gathered.properties);
}

}  // namespace pipes
