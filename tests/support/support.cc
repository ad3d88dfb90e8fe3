#include "support/support.h"

#include <cstdlib>

#include "base/error.h"
#include "os/file.h"

namespace pipes::test {

std::string random_text(Random& random, size_t max_size, std::string_view alphabet) {
  std::string text(random() % (max_size + 1), ' ');
  for (char& c : text) c = alphabet[random() % alphabet.size()];
  return text;
}

Pairs read_all(RecordSource& source) {
  PairSink sink;
  copy_records(source, sink);
  return std::move(sink.pairs);
}

void write_all(const Pairs& pairs, RecordSink& sink, size_t batch_size) {
  PairSource source(pairs, {}, batch_size);
  copy_records(source, sink);
  sink.finish();
}

Batch PairSource::read() {
  for (size_t i = 0; i < batch_size_ && next_ < pairs_.size(); ++i, ++next_) {
    builder_.add(pairs_[next_].first, pairs_[next_].second);
  }
  return builder_.take();
}

void PairSink::write(const Batch& batch) {
  for (const Record& record : batch.records) pairs.emplace_back(record.key, record.value);
}

size_t TrickleSource::read(char* into, size_t capacity) {
  const size_t size = bytes_.copy(into, std::min(capacity, step_), at_);
  at_ += size;
  return size;
}

Folder::Folder() : path_(default_temporary_folder() + "/pipes-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw errno_error("cannot make {}", path_);
}

Folder::~Folder() { remove_tree(path_); }

std::string Folder::write(const std::string& name, std::string_view bytes) const {
  std::string path = path_ + "/" + name;
  make_folders(parent_path(path));
  write_file(path, bytes);
  return path;
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace pipes::test
