#include <xxhash.h>

#include <utility>

#include "conf/keys.h"
#include "format/codec.h"
#include "format/sequence_file.h"
#include "wire/vint.h"

namespace pipes {
namespace {

constexpr size_t kSyncIntervalBytes = 102400;
constexpr int64_t kMaxBlockBytes = int64_t{256} << 20;

class SequenceWriter final : public RecordSink {
 public:
  SequenceWriter(ByteSink& sink, Schema schema, const Configuration& conf, SequenceCompression compression)
      : sink_(sink),
        schema_(schema),
        encoder_(compression.codec != nullptr ? compression.codec->make_encoder(conf) : nullptr),
        in_blocks_(encoder_ && compression.in_blocks),
        block_bytes_(std::clamp<int64_t>(conf.get(keys.sequence_block_size), 0, kMaxBlockBytes)) {
    header_.append(kSequenceFileMagic) += '\6';
    append_serialized(header_, Type::kText, class_name_of(schema.key));
    append_serialized(header_, Type::kText, class_name_of(schema.value));
    header_ += {static_cast<char>(encoder_ != nullptr), static_cast<char>(in_blocks_)};
    if (compression.codec != nullptr) append_serialized(header_, Type::kText, compression.codec->name);
    append_big_endian<int32_t>(header_, 0);
  }

  void write(const Batch& batch) override {
    for (const Record& record : batch.records) in_blocks_ ? add_to_block(record) : add_record(record);
  }

  void finish() override {
    if (block_records_ > 0) end_block();
    write_pending();
  }

 private:
  void add_record(const Record& record) {
    const size_t header_bytes = marker_.empty() ? header_.size() + kSyncBytes : 0;
    if (header_bytes + pending_.size() >= kSyncIntervalBytes) write_pending();

    const size_t start = pending_.size();
    pending_.append(8, '\0');
    append_serialized(pending_, schema_.key, record.key);
    const size_t key_bytes = pending_.size() - start - 8;
    if (encoder_) {
      append_serialized(values_, schema_.value, record.value);
      pending_ += pack(values_);
    } else {
      append_serialized(pending_, schema_.value, record.value);
    }
    char* const lengths = put_big_endian(&pending_[start], static_cast<int32_t>(pending_.size() - start - 8));
    put_big_endian(lengths, static_cast<int32_t>(key_bytes));
  }

  void add_to_block(const Record& record) {
    const auto add = [](std::string& lengths, std::string& all, Type type, std::string_view content) {
      const size_t before = all.size();
      append_serialized(all, type, content);
      append_vint(lengths, static_cast<int64_t>(all.size() - before));
    };
    add(key_lengths_, keys_, schema_.key, record.key);
    add(value_lengths_, values_, schema_.value, record.value);
    // The count ends a block of records that have no bytes.
    if (++block_records_ >= kMaxBlockBytes ||
        static_cast<int64_t>(keys_.size() + values_.size()) >= block_bytes_)
      end_block();
  }

  void end_block() {
    append_vint(pending_, std::exchange(block_records_, 0));
    for (std::string* const part : {&key_lengths_, &keys_, &value_lengths_, &values_}) {
      append_serialized(pending_, Type::kText, pack(*part));
    }
    write_pending();
  }

  // Empties `plain`. The result lasts until the next call.
  std::string_view pack(std::string& plain) {
    packed_.bytes.clear();
    encoder_->encode(plain, true, packed_);
    plain.clear();
    return packed_.bytes;
  }

  // Hadoop's sync bytes are random, so that no record holds them, even one that holds another SequenceFile.
  // A hash of the first records does as well, and lets a job give the same bytes twice.
  void write_pending() {
    const bool is_first = marker_.empty();
    if (is_first) {
      const XXH128_hash_t hash = XXH3_128bits(pending_.data(), pending_.size());
      append_big_endian<int32_t>(marker_, -1);
      append_big_endian(marker_, hash.high64);
      append_big_endian(marker_, hash.low64);
      sink_.write(header_ + marker_.substr(4));
    }
    if (pending_.empty()) return;
    if (!is_first || in_blocks_) sink_.write(marker_);
    sink_.write(pending_);
    pending_.clear();
  }

  ByteSink& sink_;
  const Schema schema_;
  const std::unique_ptr<Encoder> encoder_;
  const bool in_blocks_;
  const int64_t block_bytes_;
  std::string header_;   // Without the sync bytes.
  std::string marker_;   // Empty until the header is written.
  std::string pending_;  // What lies between one marker and the next.
  int64_t block_records_ = 0;
  std::string key_lengths_;
  std::string keys_;
  std::string value_lengths_;
  std::string values_;
  StringSink packed_;
};

}  // namespace

std::unique_ptr<RecordSink> write_sequence_file(ByteSink& sink, Schema schema, const Configuration& conf,
                                                SequenceCompression compression) {
  return std::make_unique<SequenceWriter>(sink, schema, conf, compression);
}

}  // namespace pipes
