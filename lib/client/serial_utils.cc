#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <utility>

#include "hadoop/SerialUtils.hh"
#include "wire/vint.h"

namespace HadoopUtils {
namespace {

FILE* opened(FILE* file) {
  if (file == nullptr) throw Error("the file stream is not open");
  return file;
}

bool seek_forward(FILE* file, size_t size) {
  return file != nullptr && fseeko(file, static_cast<off_t>(size), SEEK_CUR) == 0;
}

bool release(FILE*& file, bool owned) {
  FILE* const old = std::exchange(file, nullptr);
  return old == nullptr || !owned || fclose(old) == 0;
}

[[noreturn]] void fail(const char* action) {
  const char* const reason = std::strerror(errno);
  throw Error("cannot " + std::string(action) + " the file: " + reason);
}

}  // namespace

Error::Error(const std::string& msg) : message_(msg) {}

Error::Error(const std::string& msg, const std::string& file, int line, const std::string& function)
    : message_(msg + " at " + file + ":" + std::to_string(line) + " in " + function) {}

const std::string& Error::getMessage() const { return message_; }

StringInStream::StringInStream(const std::string& bytes) : bytes_(&bytes), position_(0) {}

void StringInStream::read(void* buf, size_t len) {
  if (position_ > bytes_->size() || len > bytes_->size() - position_) {
    throw Error("cannot read " + std::to_string(len) + " bytes at byte " + std::to_string(position_) +
                " of a string of " + std::to_string(bytes_->size()));
  }
  position_ += bytes_->copy(static_cast<char*>(buf), len, position_);
}

FileInStream::FileInStream() : file_(nullptr), owned_(false) {}

FileInStream::~FileInStream() { close(); }

bool FileInStream::open(const std::string& name) { return owned_ = open(fopen(name.c_str(), "rb")); }

bool FileInStream::open(FILE* file) {
  close();
  file_ = file;
  owned_ = false;
  return file != nullptr;
}

void FileInStream::read(void* buf, size_t len) {
  if (len == 0 || fread(buf, len, 1, opened(file_)) == 1) return;
  if (feof(file_) != 0) throw Error("end of file");
  fail("read");
}

bool FileInStream::skip(size_t nbytes) { return seek_forward(file_, nbytes); }

bool FileInStream::close() { return release(file_, owned_); }

FileOutStream::FileOutStream() : file_(nullptr), owned_(false) {}

FileOutStream::~FileOutStream() { close(); }

bool FileOutStream::open(const std::string& name, bool overwrite) {
  close();  // First, as it may be the same file.
  return owned_ = open(fopen(name.c_str(), overwrite ? "wb" : "wbx"));
}

bool FileOutStream::open(FILE* file) {
  close();
  file_ = file;
  owned_ = false;
  return file != nullptr;
}

void FileOutStream::write(const void* buf, size_t len) {
  if (len != 0 && fwrite(buf, len, 1, opened(file_)) != 1) fail("write");
}

bool FileOutStream::advance(size_t nbytes) { return seek_forward(file_, nbytes); }

void FileOutStream::flush() {
  if (file_ != nullptr && fflush(file_) != 0) fail("write");
}

bool FileOutStream::close() { return release(file_, owned_); }

void serializeInt(int32_t value, OutStream& stream) { serializeLong(value, stream); }

int32_t deserializeInt(InStream& stream) { return static_cast<int32_t>(deserializeLong(stream)); }

void serializeLong(int64_t value, OutStream& stream) {
  char bytes[pipes::kMaxVintBytes];
  stream.write(bytes, static_cast<size_t>(pipes::put_vint(bytes, value) - bytes));
}

int64_t deserializeLong(InStream& stream) {
  char bytes[pipes::kMaxVintBytes];
  stream.read(bytes, 1);
  const size_t size = pipes::vint_size_from(bytes[0]);
  if (size > 1) stream.read(bytes + 1, size - 1);
  const char* at = bytes;
  int64_t value = 0;
  pipes::get_vint(at, bytes + size, value);
  return value;
}

void serializeFloat(float value, OutStream& stream) {
  char bytes[sizeof value];
  pipes::put_big_endian(bytes, std::bit_cast<uint32_t>(value));
  stream.write(bytes, sizeof bytes);
}

float deserializeFloat(InStream& stream) {
  char bytes[sizeof(float)];
  stream.read(bytes, sizeof bytes);
  return std::bit_cast<float>(pipes::get_big_endian<uint32_t>(bytes));
}

void deserializeFloat(float& value, InStream& stream) { value = deserializeFloat(stream); }

void serializeString(const std::string& value, OutStream& stream) {
  serializeLong(static_cast<int64_t>(value.size()), stream);
  if (!value.empty()) stream.write(value.data(), value.size());
}

void deserializeString(std::string& value, InStream& stream) {
  int64_t left = deserializeInt(stream);
  value.clear();
  while (left > 0) {  // In steps, so that a wrong length meets the end of the stream before that of memory.
    const int64_t step = std::min<int64_t>(left, 1 << 16);
    value.resize(value.size() + step);
    stream.read(value.data() + value.size() - step, step);
    left -= step;
  }
}

}  // namespace HadoopUtils
