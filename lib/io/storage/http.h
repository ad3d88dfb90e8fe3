// HTTP through libcurl, which is loaded at the first request.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/error.h"

namespace pipes {

struct HttpSettings {
  std::string ca_file;     // Empty for the system's certificates.
  int64_t timeout_ms = 0;  // The longest silence while we wait for the server.
};

// A failure that may pass: the server could not be reached, fell silent, hung up or was not ready.
class Unavailable : public Error {
 public:
  using Error::Error;
};

// One request and its response, both streamed by the caller's thread. It follows no redirect. Failures are
// Unavailable, or PermanentError for a certificate or URL. Since URLs hold tokens, messages show only host().
class HttpExchange final : public ByteSource {
 public:
  HttpExchange(std::string_view method, const std::string& url, const HttpSettings& settings,
               bool has_body = false);
  HttpExchange(const HttpExchange&) = delete;
  ~HttpExchange() override;

  // Sends more of the body. Returns false if the server has answered without waiting for it.
  bool send(std::string_view bytes);

  // Ends the body, and waits for the response.
  int status();

  // These need status() first. A body that is cut short is a failure.
  size_t read(char* into, size_t capacity) override;
  std::string read_up_to(size_t max_bytes);
  std::string redirect_url();

  const std::string& host() const;

 private:
  class Transfer;

  std::unique_ptr<Transfer> transfer_;
};

// Percent-encodes all but letters, digits, "-._~" and "/".
std::string url_encode(std::string_view text);

}  // namespace pipes
