#include "format/map_output.h"

#include <isa-l/crc.h>

#include "base/text.h"
#include "conf/keys.h"
#include "format/codec.h"
#include "format/input_file.h"
#include "os/file.h"
#include "record/batch_builder.h"
#include "wire/vint.h"

namespace pipes {
namespace {

constexpr size_t kEntryBytes = 24;

uint32_t crc32(uint32_t crc, std::string_view bytes) {
  return crc32_gzip_refl(crc, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

// The entries, without the checksum after them.
std::string read_index(const std::string& path) {
  std::string index = read_file(path);
  const size_t size = index.size() - index.size() % kEntryBytes;
  if (size == 0 || index.size() != size + 8 ||
      get_big_endian<uint64_t>(&index[size]) != crc32(0, {index.data(), size})) {
    throw PermanentError("{} is damaged, or is no index of a map's output: its checksum does not match",
                         printable(path));
  }
  index.resize(size);
  return index;
}

// The stored body of one partition. Its checksum is checked first, so that no damaged record is shown.
class Segment final : public ByteSource {
 public:
  Segment(const File& file, uint64_t offset, uint64_t size)
      : file_(file), at_(offset), end_(offset + size - 4) {
    if (size < 4 || offset > file.size() || size > file.size() - offset) {
      throw PermanentError("the index gives it {} bytes at byte {}, but the file has {}", size, offset,
                           file.size());
    }
    uint32_t crc = 0;
    char piece[32 << 10];
    for (size_t count; (count = read(piece, sizeof piece)) > 0;) crc = crc32(crc, {piece, count});
    if (file.read_at(end_, piece, 4) != 4 || get_big_endian<uint32_t>(piece) != crc) {
      throw PermanentError("the checksum at byte {} does not match the data", end_);
    }
    at_ = offset;
  }

  size_t read(char* into, size_t capacity) override {
    const size_t size = file_.read_at(at_, into, std::min<uint64_t>(capacity, end_ - at_));
    at_ += size;
    return size;
  }

 private:
  const File& file_;
  uint64_t at_;
  const uint64_t end_;
};

class MapOutputReader final : public RecordSource {
 public:
  MapOutputReader(const std::string& path, const Configuration& conf)
      : file_(File::open(path)), index_(read_index(path + ".index")), schema_(map_output_schema(conf)) {
    if (conf.get(keys.compress_map_output)) codec_ = &codec_from(conf, keys.map_output_codec);
  }

  Schema schema() const override { return schema_; }

  Batch read() override {
    partitions_.clear();
    while (partition_ < index_.size() / kEntryBytes && !records_.full()) {
      naming_file(fmt::format("partition {} of {}", partition_, printable(file_.name())), [&] {
        if (!input_) open_segment();
        while (input_ && !records_.full()) add_record();
      });
    }
    return {records_.take().records, partitions_};
  }

 private:
  // The partition's offset, plain length and stored length.
  uint64_t entry(size_t field) const {
    return get_big_endian<uint64_t>(&index_[partition_ * kEntryBytes + 8 * field]);
  }

  void open_segment() {
    segment_ = std::make_unique<Segment>(file_, entry(0), entry(2));
    if (codec_ == nullptr && entry(1) + 4 != entry(2)) {
      throw PermanentError(
          "it is compressed; set mapreduce.map.output.compress=true and its .codec as the job did");
    }
    plain_ = codec_ != nullptr ? decompress(*segment_, *codec_) : nullptr;
    input_ = std::make_unique<InputBuffer>(plain_ ? *plain_ : *segment_);
  }

  int64_t take_length() {
    input_->require(kMaxVintBytes);
    const std::string_view bytes = input_->view();
    const char* at = bytes.data();
    int64_t length = 0;
    if (!get_vint(at, at + bytes.size(), length)) throw PermanentError("it lacks its end mark");
    input_->take(at - bytes.data());
    return length;
  }

  void add_record() {
    const uint64_t start = input_->position();
    const int64_t key_size = take_length();
    const int64_t value_size = take_length();
    if (key_size == -1 && value_size == -1) {
      if (input_->require(1) || input_->position() != entry(1)) {
        throw PermanentError("it ends after {} bytes, but the index gives it {}", input_->position(),
                             entry(1));
      }
      input_.reset();
      ++partition_;
      return;
    }
    if (std::min(key_size, value_size) < 0 || std::max(key_size, value_size) > INT32_MAX ||
        !input_->require(key_size + value_size)) {
      throw PermanentError("the record at its byte {} does not fit in it", start);
    }
    const std::string_view key = content_of(schema_.key, input_->take(key_size));
    records_.add(key, content_of(schema_.value, input_->take(value_size)));
    partitions_.push_back(partition_);
  }

  const File file_;
  const std::string index_;
  const Schema schema_;
  const Codec* codec_ = nullptr;
  uint32_t partition_ = 0;
  std::unique_ptr<Segment> segment_;
  std::unique_ptr<ByteSource> plain_;
  std::unique_ptr<InputBuffer> input_;
  BatchBuilder records_;
  std::vector<uint32_t> partitions_;
};

}  // namespace

Schema map_output_schema(const Configuration& conf) {
  return {type_of_class(conf.get(keys.map_output_class.key, conf.get(keys.output_class.key))),
          type_of_class(conf.get(keys.map_output_class.value, conf.get(keys.output_class.value)))};
}

std::unique_ptr<RecordSource> read_map_output(const std::string& path, const Configuration& conf) {
  return std::make_unique<MapOutputReader>(path, conf);
}

}  // namespace pipes
