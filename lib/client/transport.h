// How a child reaches its parent.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "hadoop/SerialUtils.hh"

namespace pipes::client {

// Every failure in this folder is one.
using HadoopUtils::Error;

// Carries the binary protocol.
class Transport {
 public:
  virtual ~Transport() = default;

  // Reads at least one byte of the downlink, or returns 0 at its end.
  virtual size_t read(char* into, size_t capacity) = 0;

  // Sends whole messages.
  virtual void write(std::string_view messages) = 0;

  // Whether a person may be at the other end, who has no secret and wants each answer before the next line.
  virtual bool is_text() const { return false; }
};

// The socket if the environment names a port, or else the command file that it names, or else text.
std::unique_ptr<Transport> open_transport();

// The text protocol on standard input and output, translated to and from the binary one.
std::unique_ptr<Transport> open_text_transport();

// Throws `action`, `subject` and the reason in errno.
[[noreturn]] void fail_with_errno(const char* action, const std::string& subject);

}  // namespace pipes::client
